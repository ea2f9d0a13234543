import { Spec_DesiredState } from "@flyte-apps/shared/api";
import { expect, onTestFinished, test } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { launchDev } from "../support/servers.ts";
import { appUrl, button, confirm, dialog, field, link, listedNames, textOf, withBrowser } from "./browser.ts";
import { withDev } from "./dev-server.ts";

const OWNER = "the-token-of-the-owner";
const READER = "the-token-of-the-reader";
const shop = { project: "shop", domain: "dev", name: "till" };
const bank = { project: "bank", domain: "dev", name: "vault" };

const open = withBrowser();
const { server, api } = await withDev([
  { subject: "olga", token: OWNER },
  { subject: "rui", token: READER, readOnly: true, projects: ["shop"] },
]);
for (const id of [shop, bank]) await api.apps.create({ app: nodeApp(id, { desiredState: Spec_DesiredState.STOPPED }) });

test("the page asks for a token, refuses wrong ones, and keeps a good one for the tab until sign-out", async () => {
  const page = await open(server.url);
  await field(page, "Token").waitFor();
  await page.keyboard.press("Escape");
  for (const [token, problem] of [
    ["not-the-token", "does not accept this token"],
    ["two wörds", "no spaces"],
  ]) {
    await field(page, "Token").fill(token);
    await page.keyboard.press("Enter");
    await textOf(dialog(page)).toContain(problem);
  }
  await field(page, "Token").fill(` ${OWNER} `);
  await confirm(page, "Sign in");
  await listedNames(page).toEqual(["till", "vault"]);

  await page.reload();
  await link(page, "vault").click();
  await link(page, "History").click();
  await textOf(page.locator(".versions")).toContain("by olga");
  const stored = () =>
    page.evaluate(() => [Object.values(sessionStorage), Object.values(localStorage), document.cookie]);
  expect(await stored()).toEqual([expect.arrayContaining([OWNER]), [], ""]);

  await button(page, "Sign out").click();
  await field(page, "Token").waitFor();
  expect(await stored()).toEqual([[], [expect.stringMatching(/^\d+$/)], ""]);
});

test("a limited token sees only its project, and is offered nothing that it may not do", async () => {
  const page = await open(appUrl(server, bank));
  await field(page, "Token").fill(READER);
  await confirm(page, "Sign in");
  await textOf(page.getByRole("main")).toContain('Permission denied: "rui" has no access to the project "bank"');
  await link(page, "See all apps").click();
  await listedNames(page).toEqual(["till"]);

  await link(page, "Deploy an app").waitFor({ state: "detached" });

  await link(page, "till").click();
  await textOf(page.locator(".app-head")).toContain("Read only");
  expect(await page.locator(".app-head .button").count()).toBe(0);
  await page.goto(appUrl(server, shop, "edit"));
  await button(page, "Review the plan").click();
  await textOf(page.getByRole("alert")).toContain('Permission denied: "rui" may only read');
});

test("its files need no token, and come with a strict policy and ETags", async () => {
  for (const path of ["/", "/assets/console.js", "/assets/console.css", "/assets/icon.svg"]) {
    const response = await fetch(server.url + path);
    const policy = response.headers.get("content-security-policy");
    expect(policy).toMatch(/default-src 'none'.*frame-ancestors 'none'.*require-trusted-types-for 'script'/);
    expect(policy).not.toMatch(/unsafe|\*|data:/);
    expect(response.headers.get("x-content-type-options")).toBe("nosniff");
    const body = await response.text();

    const plain = await fetch(server.url + path, { headers: { "accept-encoding": "gzip;q=0, identity" } });
    expect([plain.headers.get("content-encoding"), await plain.text()]).toEqual([null, body]);
    const head = await fetch(server.url + path, { method: "HEAD" });
    expect([head.status, head.headers.get("etag")]).toEqual([200, response.headers.get("etag")]);
    const again = await fetch(server.url + path, { headers: { "if-none-match": response.headers.get("etag") } });
    expect(again.status).toBe(304);
  }
  expect((await fetch(server.url, { method: "POST" })).status).toBe(405);
  for (const path of ["/apps", "/assets/other.js"]) expect((await fetch(server.url + path)).status).toBe(404);
});

test("apps.console.enabled: false removes the console and leaves the API", async () => {
  const bare = await launchDev({ config: { apps: { console: { enabled: false } } } });
  onTestFinished(() => bare.stop());
  for (const path of ["/", "/assets/console.js"]) expect((await fetch(bare.url + path)).status).toBe(404);
  expect((await connect(bare.url).apps.list({})).apps).toEqual([]);
});

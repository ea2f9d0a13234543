import { afterAll, expect, test } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { AUDIENCE, PUBLIC_CLIENT, startProvider } from "../support/oidc-provider.ts";
import { launchDev } from "../support/servers.ts";
import {
  appUrl,
  button,
  connectionShown,
  dialog,
  eventually,
  everything,
  field,
  link,
  listedNames,
  signIn,
  stateShown,
  textOf,
  withBrowser,
} from "./browser.ts";
import { idFor } from "./dev-server.ts";
import { listedApp, mockServer } from "./mock-server.ts";

const open = withBrowser();
const provider = await startProvider({ accounts: { ada: { projects: ["shop"] }, bo: { projects: ["bank"] } } });
const server = await launchDev({ config: { apps: { auth: { oidc: { issuer: provider.url, audience: AUDIENCE } } } } });
afterAll(async () => {
  await server.stop();
  provider.close();
});

/** An access token from the provider's device flow. The server takes it for `secondsLeft` more. */
async function tokenOf(subject, secondsLeft = 600) {
  const post = async (path, fields) => {
    const body = new URLSearchParams({ client_id: PUBLIC_CLIENT, ...fields });
    return (await fetch(provider.url + path, { method: "POST", body })).json();
  };
  const { device_code, verification_uri_complete } = await post("/device/auth", { scope: "openid" });
  await provider.signIn(verification_uri_complete, subject);
  provider.state.secondsLeft = secondsLeft;
  const grant_type = "urn:ietf:params:oauth:grant-type:device_code";
  return (await post("/token", { grant_type, device_code })).access_token;
}

const ada = await tokenOf("ada");
const api = connect(server.url, { token: ada });
await api.apps.create({ app: nodeApp(idFor("till"), { version: "hush" }) });
const sdkLink = (name) => `${server.url}/v2/domain/dev/project/shop/apps/${name}`;

/** Follows a link as a user would, so that the page that is left can go into the back/forward cache. */
async function follow(page, url) {
  const loaded = page.waitForEvent("load");
  await page.evaluate((url) => void setTimeout(() => location.assign(url)), url);
  await loaded;
}

/** Goes back, checks that the page came from the cache, and returns a poll of its text. */
async function backFromCache(page) {
  // Playwright loses track of a page that comes from the cache, so Chromium is asked directly.
  const chromium = await page.context().newCDPSession(page);
  const read = async (expression) => (await chromium.send("Runtime.evaluate", { expression })).result.value;
  await read("history.back()");
  await eventually(() => read("window.cameFromCache")).toBe(true);
  return { read, text: eventually(() => read("document.body.innerText")) };
}
const initScript = () =>
  addEventListener("pageshow", ({ persisted }) => Object.assign(window, { cameFromCache: persisted }));

test("Back brings a live console, but after signing out only the sign-in screen", async () => {
  for (const signsOut of [false, true]) {
    const page = await open(server.url, { initScript });
    await signIn(page, ada);
    await listedNames(page).toContain("till");
    await follow(page, sdkLink("till"));
    await stateShown(page).toBe("Active");
    if (signsOut) await button(page, "Sign out").click();
    const { read, text } = await backFromCache(page);
    await text.toMatch(signsOut ? /Sign in to Flyte Apps/ : /Live.*till/s);
    const held = await read("document.body.innerHTML + JSON.stringify(sessionStorage)");
    expect([held.includes("till"), held.includes(ada)]).toEqual([!signsOut, !signsOut]);
  }
});

test("signing out also ends the session of a tab that has its own copy of the token", async () => {
  const page = await open(server.url);
  await signIn(page, ada);
  const [copy] = await Promise.all([page.waitForEvent("popup"), page.evaluate(() => void window.open(location.href))]);
  await listedNames(copy).toContain("till");
  await button(page, "Sign out").click();
  await field(copy, "Token").waitFor();
  await copy.reload();
  await field(copy, "Token").waitFor();
  expect(await everything(copy)).not.toContain("till");
});

test("pages that were left hold no connection, so one link after another shows its logs", async () => {
  const page = await open(server.url);
  await signIn(page, ada);
  const watchers = async () => /^\w*watchers (\d+)$/m.exec(await (await fetch(`${server.url}/metrics`)).text())[1];
  for (let visit = 0; visit < 5; visit++) {
    await follow(page, sdkLink("till"));
    await textOf(page.getByRole("log")).toContain("listening as");
    await connectionShown(page).toBe("Live");
    await expect.poll(watchers, { timeout: 10_000 }).toBe("1");
  }
});

test("after a token expires, its owner gets the draft back, and anyone else nothing", async () => {
  for (const next of ["ada", "bo"]) {
    const page = await open(appUrl(server, idFor("till"), "edit"));
    const nextToken = await tokenOf(next);
    await signIn(page, await tokenOf("ada", 12));
    await field(page, "Image").fill("half-done");
    await button(page, "Show env values").click();
    await textOf(dialog(page)).toContain("no longer accepts your token");
    // No answer comes that could replace what the page holds.
    await page.route("**/flyteidl2.app.AppService/*", () => {});
    await signIn(page, nextToken);
    const held = await everything(page);
    expect([held.includes("half-done"), held.includes("hush")]).toEqual([next === "ada", next === "ada"]);
    if (next === "ada") continue;
    await link(page.getByRole("banner"), "Apps").click();
    await textOf(page.locator(".app-list")).toBe("Loading apps…");
  }
});

test("a half-filled form outlives a token that stops working", async () => {
  const mock = Object.assign(await mockServer([]), { token: "first" });
  const page = await open(`${mock.url}#/deploy`);
  await signIn(page, "first");
  await field(page, "Image").fill("half-done");
  await connectionShown(page).toBe("Live");

  mock.token = "second";
  mock.cut();
  await textOf(dialog(page)).toContain("no longer accepts your token");
  await signIn(page, "second");
  await connectionShown(page).toBe("Live");
  expect(await field(page, "Image").inputValue()).toBe("half-done");
});

test("signing out clears the page though the server hangs", async () => {
  const mock = Object.assign(await mockServer([listedApp("payroll")]), { token: "first" });
  const page = await open(mock.url);
  await signIn(page, "first");
  await listedNames(page).toEqual(["payroll"]);
  mock.hangs = true;
  await button(page, "Sign out").click();
  await field(page, "Token").waitFor();
  expect(await everything(page)).not.toContain("payroll");
  await eventually(() => mock.watches).toBe(0);
});

test("a token that is refused gets plain words", async () => {
  const page = await open(server.url);
  await textOf(dialog(page)).toContain("has not set apps.auth.oidc.clientId");
  for (const [token, words] of [
    [await tokenOf("ada", -5), "This token has expired. Get a new one."],
    [ada.slice(0, -20), /^The server does not accept this token\. Check that you copied all of it/],
  ]) {
    await field(page, "Token").fill(token);
    await page.keyboard.press("Enter");
    await textOf(dialog(page).getByRole("alert")).toMatch(words);
  }
  await signIn(page, `Bearer ${ada}`);
  await listedNames(page).toContain("till");
});

test("with storage blocked, the console works until the page is left", async () => {
  const blockStorage = () => {
    const get = () => {
      throw new DOMException("Access is denied for this document.", "SecurityError");
    };
    for (const area of ["localStorage", "sessionStorage"]) Object.defineProperty(window, area, { get });
  };
  const page = await open(server.url, { initScript: blockStorage, colorScheme: "light" });
  await signIn(page, ada);
  await listedNames(page).toContain("till");
  await button(page, "Use the dark theme").click();
  await button(page, "Use the light theme").waitFor();
  await page.reload();
  await field(page, "Token").waitFor();
});

import { createClient } from "@connectrpc/connect";
import { SecretService, Spec_DesiredState } from "@flyte-apps/shared/api";
import { afterAll, expect, test } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { connect, PROTOCOLS } from "../support/client.ts";
import { launchDev } from "../support/servers.ts";
import { appUrl, button, dialog, eventually, field, link, signIn, textOf, withBrowser } from "./browser.ts";

const [OWNER, DEVELOPER] = ["the-token-of-the-owner", "the-token-of-the-developer"];
const idIn = (project, domain, name = "till") => ({ project, domain, name });

const open = withBrowser();
const tokens = [
  { subject: "olga", token: OWNER },
  { subject: "dana", token: DEVELOPER, projects: ["shop/dev", "shop/prod:read"] },
];
const tenants = {
  quota: { cpu: "1", memory: "4Gi" },
  overrides: { "shop/prod": { quota: { cpu: "260m", apps: "4" } } },
};
const server = await launchDev({ config: { apps: { auth: { tokens } }, internalApps: { tenants } } });
afterAll(() => server.stop());
const api = connect(server.url, { token: OWNER });
const STOPPED = { desiredState: Spec_DesiredState.STOPPED };
for (const id of [idIn("shop", "dev"), idIn("shop", "audit"), idIn("bank", "dev"), idIn("shop", "prod")])
  await api.apps.create({ app: nodeApp(id, STOPPED) });
await api.apps.update({ app: nodeApp(idIn("shop", "prod"), { version: "2" }) });
await api.apps.create({ app: nodeApp(idIn("shop", "prod", "idle"), { autoscaling: { replicas: { min: 0 } } }) });
const secrets = createClient(SecretService, PROTOCOLS["connect binary"]({ baseUrl: server.url }));
for (const domain of ["dev", "prod"]) {
  const secret = { id: idIn("shop", domain, "KEY"), secretSpec: { value: { case: "stringValue", value: "v" } } };
  await secrets.createSecret(secret, { headers: { authorization: `Bearer ${OWNER}` } });
}

const meter = (page, tenant, resource) => field(page.getByRole("region", { name: tenant }), resource);
const titles = (page) => eventually(() => page.locator("h2").allTextContents());

test("Quotas shows each domain's use against its limits, and fits a phone", async () => {
  const page = await open(server.url, { viewport: { width: 360, height: 740 } });
  await signIn(page, OWNER);
  await link(page, "Quotas").click();
  await titles(page).toEqual(["bank/dev"]);
  await field(page, "Project").selectOption("shop");
  await titles(page).toEqual(["shop/audit", "shop/dev", "shop/prod"]);
  await textOf(meter(page, "shop/prod", "CPU")).toMatch(/0\.25 of 0\.26.*0\.01 left.*0\.125 reserved/);
  await textOf(meter(page, "shop/prod", "Memory")).toMatch(/512Mi of 4Gi.*3\.5Gi left/);
  await textOf(meter(page, "shop/prod", "GPUs")).toContain("no limit");
  const overflow = () => {
    const cut = [document.documentElement, ...document.querySelectorAll(".top .button, .brand")];
    return cut.filter(({ scrollWidth, clientWidth }) => scrollWidth > clientWidth).length;
  };
  expect(await page.evaluate(overflow)).toBe(0);
  await api.apps.delete({ appId: idIn("shop", "prod", "idle") });
  await textOf(meter(page, "shop/prod", "Apps")).toMatch(/1 of 4.*3 left/);
});

test("a token is offered changes only in the domain where it may write", async () => {
  const page = await open(`${server.url}/#/quotas`);
  await signIn(page, DEVELOPER);
  await titles(page).toEqual(["shop/dev", "shop/prod"]);

  await page.goto(appUrl(server, idIn("shop", "prod")));
  await textOf(page.locator(".app-head")).toContain("Read only");
  await page.locator(".replicas li").first().waitFor();
  expect(await page.locator(".app-head .button, .replicas .button").count()).toBe(0);
  await link(page, "History").click();
  await textOf(page.locator(".versions")).toContain("Version 1");
  expect(await button(page, "Roll back to version 1").count()).toBe(0);
  await page.goto(appUrl(server, idIn("shop", "dev")));
  await button(page, "Start").waitFor();

  await link(page, "Secrets").click();
  await textOf(page.locator("tbody tr")).toMatch(/shop\/dev.*ReplaceDelete\n.*shop\/prod.*Read only$/);
  await button(page, "Set a secret").click();
  await button(dialog(page), "One domain").click();
  await field(page, "Domain").fill("dev");
  await textOf(dialog(page)).toContain("You have no right to write for all projects in dev.");
  await button(dialog(page), "Cancel").click();

  await page.goto(`${server.url}/#/deploy`);
  await field(page, "Project").fill("shop");
  await field(page, "Domain").fill("prod");
  await textOf(page.getByRole("alert")).toBe("You have no right to write for shop/prod.");
  await field(page, "Domain").fill("dev");
  await page.getByRole("alert").waitFor({ state: "detached" });
});

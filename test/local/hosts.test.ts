import { Code } from "@connectrpc/connect";
import { Spec_DesiredState } from "@flyte-apps/shared/api";
import { expect, onTestFinished, test, vi } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { dataPlaneInProcess, newStore } from "../support/in-process.ts";
import { inTenant, ONE_NAMESPACE } from "../support/tenants.ts";

const GATE_OFF = {
  FLYTE_INTERNAL_APPS_BASE_DOMAIN: "apps.test",
  FLYTE_INTERNAL_APPS_CUSTOM_DOMAINS: "[example.test, apps.test]",
  FLYTE_INTERNAL_APPS_RESERVED_HOSTS: "[api.example.test, our-own-host.apps.test]",
};
const GATE_ON = { ...GATE_OFF, FLYTE_APPS_GATE_ENABLED: "true" };
const idOf = (name) => ({ project: "p", domain: "d", name });
const appAt = (name, ingress = {}, spec = {}) => ({ app: nodeApp(idOf(name), { ingress, ...spec }) });
const TAKEN = { code: Code.FailedPrecondition, rawMessage: expect.stringContaining("is taken") };

async function routeOf({ feed }, name) {
  const done = new AbortController();
  const { value } = await feed.follow({}, done)[Symbol.asyncIterator]().next();
  done.abort();
  return value.entries.find((entry) => entry.name === name).route;
}

test("an app's hosts show in its status, in Get by URL and in its route", async () => {
  const plane = await dataPlaneInProcess({ env: GATE_ON });
  const { app } = await plane.apps.create(appAt("web", { subdomain: "Shop", cname: "shop.example.test." }));
  expect(app.status.ingress).toMatchObject({
    publicUrl: "https://shop.apps.test",
    cnameUrl: "https://shop.example.test",
  });
  expect(app.status.conditions[0].message).not.toContain("Not applied");
  const hosts = ["web-p-d.apps.test", "shop.apps.test", "shop.example.test"];
  const byUrl = (host) =>
    plane.apps.get({ identifier: { case: "ingress", value: { publicUrl: `https://${host}/x` } } });
  for (const host of hosts) expect((await byUrl(host)).app.metadata.id.name).toBe("web");
  expect(await routeOf(plane, "web")).toMatchObject({
    hosts,
    upstreamHost: `web-p-d.${inTenant(plane.store).namespace}.svc`,
    isOpen: false,
  });
  expect(
    (await inTenant(plane.store).get("services", "web-p-d")).metadata.labels["networking.knative.dev/visibility"],
  ).toBe("cluster-local");

  await plane.apps.create(appAt("web"));
  await expect(byUrl("shop.apps.test")).rejects.toMatchObject({ code: Code.NotFound });
  await plane.apps.create(appAt("next", { subdomain: "shop" }));
  expect((await byUrl("shop.apps.test")).app.metadata.id.name).toBe("next");
});

test.for([
  [{ cname: "shop.elsewhere.test" }, "customDomains"],
  [{ cname: "notexample.test" }, "customDomains"],
  [{ cname: "https://shop.example.test" }, "must be a host name"],
  [{ cname: "api.example.test" }, "flyte-apps itself"],
  [{ cname: "apps.test" }, "flyte-apps itself"],
  [{ subdomain: "our-own-host" }, "flyte-apps itself"],
  [{ subdomain: "a.b" }, "spec.ingress.subdomain"],
  [{ subdomain: "first-p-d" }, "is taken"],
  [{ cname: "first-p-d.apps.test" }, "is taken"],
  [{ cname: "shop.apps.test" }, "is taken"],
])("%j is refused, by Plan too", async ([ingress, words]) => {
  const { apps, admin } = await dataPlaneInProcess({ env: GATE_ON });
  await apps.create(appAt("first", { subdomain: "shop" }, { desiredState: Spec_DesiredState.STOPPED }));
  await expect(apps.create(appAt("web", ingress))).rejects.toThrow(words);
  expect((await admin.plan(appAt("web", ingress))).refusal.message).toContain(words);
});

test("a new app whose usual host is another app's, or ours, gets another", async () => {
  const { apps } = await dataPlaneInProcess({ env: GATE_ON });
  await apps.create(appAt("first", { subdomain: "web-p-d" }));
  for (const id of [idOf("web"), { name: "our", project: "own", domain: "host" }]) {
    const { app } = await apps.create({ app: nodeApp(id) });
    expect(app.status.ingress.publicUrl).toMatch(/^https:\/\/(web-p-d|our-own-host)-[0-9a-f]{8}\.apps\.test$/);
  }
});

test("in one namespace such an app is refused", async () => {
  const { apps } = await dataPlaneInProcess({ env: { ...GATE_ON, ...ONE_NAMESPACE } });
  await apps.create(appAt("first", { subdomain: "web-p-d" }));
  await expect(apps.create(appAt("web"))).rejects.toMatchObject(TAKEN);
  await expect(apps.create({ app: nodeApp({ name: "our", project: "own", domain: "host" }) })).rejects.toMatchObject(
    TAKEN,
  );
});

test.for([{}, ONE_NAMESPACE])(
  "of deploys that race for a host through two data planes, one gets it (%j)",
  async (mode) => {
    const options = { store: newStore(), env: { ...GATE_ON, ...mode } };
    const planes = [await dataPlaneInProcess(options), await dataPlaneInProcess(options)];
    const rivals = [appAt("web"), ...["a", "b", "c"].map((name) => appAt(name, { subdomain: "web-p-d" }))];
    const results = await Promise.allSettled(rivals.map((request, at) => planes[at % 2].apps.create(request)));
    for (const { reason = TAKEN } of results) expect(reason).toMatchObject(TAKEN);
    const urls = results.map(({ value }) => value?.app.status.ingress.publicUrl);
    expect(urls.filter((url) => url === "https://web-p-d.apps.test")).toHaveLength(1);
    expect((await options.store.list("leases", {})).items).toEqual([]);
  },
);

test("the lock of a data plane that died expires", async () => {
  const store = newStore();
  const dying = await dataPlaneInProcess({ store, env: GATE_ON, overrides: { delete: async () => {} } });
  await dying.apps.create(appAt("a", { subdomain: "shop" }));
  const { apps } = await dataPlaneInProcess({ store, env: GATE_ON });
  await apps.delete({ appId: idOf("a") });
  vi.setSystemTime(Date.now() + 122_000);
  onTestFinished(() => void vi.useRealTimers());
  expect((await apps.create(appAt("b", { subdomain: "shop" }))).app.status.ingress.publicUrl).toBe(
    "https://shop.apps.test",
  );
});

test("a stored app gets the host that its spec asks for only from a deploy, which checks that it is free", async () => {
  const on = await dataPlaneInProcess({ env: GATE_ON });
  const { app } = await on.apps.create(appAt("web", { subdomain: "shop" }));
  const { labels } = (await inTenant(on.store).get("services", "web-p-d")).metadata;
  const held = Object.keys(labels).find((key) => key.startsWith("host.flyte.org/"));
  await inTenant(on.store).patch("services", "web-p-d", { metadata: { labels: { [held]: null } } });
  await expect
    .poll(async () => (await on.get(idOf("web"))).status.conditions[0].message)
    .toContain("deployed again: ingress.subdomain");
  const again = await on.apps.create(appAt("web", { subdomain: "shop" }));
  expect([again.app.status.ingress.publicUrl, again.app.metadata]).toEqual(["https://shop.apps.test", app.metadata]);
});

test("the gate sends nothing to private code, and asks for a login, until the newer version serves", async () => {
  const plane = await dataPlaneInProcess({ env: GATE_ON });
  await plane.apps.create(appAt("private", { private: true }));
  await plane.admin.deploy({ ...appAt("private", {}, { version: "2" }), makePublic: true });
  await plane.apps.create(appAt("protected"));
  await plane.apps.create(appAt("protected", {}, { version: "2", securityContext: { allowAnonymous: true } }));
  expect(await routeOf(plane, "private")).toBeUndefined();
  expect(await routeOf(plane, "protected")).toMatchObject({ isOpen: false });
});

import { Code } from "@connectrpc/connect";
import { ALL_NAMESPACES, ClusterError, createNamespace } from "@flyte-apps/kube";
import { describe, expect, test } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { dataPlaneInProcess, newStore } from "../support/in-process.ts";
import { ONE_NAMESPACE } from "../support/tenants.ts";

const env = {
  FLYTE_INTERNAL_APPS_BASE_DOMAIN: "apps.example.com",
  FLYTE_APPS_GATE_ENABLED: "true",
};
const FIRST = { project: "team", domain: "prod-x", name: "svc" };
const SECOND = { project: "team-prod", domain: "x", name: "svc" };
const everywhere = async (store, resource) => (await store.in(ALL_NAMESPACES).list(resource, {})).items;
const urlOf = (app) => app.status.ingress.publicUrl;

describe("two ids that join to one name", () => {
  test("are two apps, in two namespaces and at two hosts, and neither answer names the other", async () => {
    const { apps, admin, get } = await dataPlaneInProcess({ env });
    const first = await admin.deploy({ app: nodeApp(FIRST, { version: "first" }) });
    const plan = await admin.plan({ app: nodeApp(SECOND) });
    const second = await admin.deploy({ app: nodeApp(SECOND, { version: "second" }) });
    expect(urlOf(first.app)).toBe("https://svc-team-prod-x.apps.example.com");
    expect(urlOf(second.app)).toMatch(/^https:\/\/svc-team-prod-x-[0-9a-f]{8}\.apps\.example\.com$/);
    expect(second.app.status.k8sMetadata.namespace).not.toBe(first.app.status.k8sMetadata.namespace);
    expect([plan.refusal, plan.warnings, second.warnings]).toEqual([undefined, [], []]);

    await admin.deploy({ app: nodeApp(SECOND, { version: "third" }) });
    expect([(await get(FIRST)).metadata.revision, (await get(SECOND)).metadata.revision]).toEqual([1n, 2n]);
    await apps.delete({ appId: FIRST });
    await expect(get(FIRST)).rejects.toMatchObject({ code: Code.NotFound });
    const again = await admin.deploy({ app: nodeApp(SECOND, { version: "fourth" }) });
    expect([urlOf(again.app), again.app.metadata.revision]).toEqual([urlOf(second.app), 3n]);
  });

  test("each get one KService when two replicas create both at once", async () => {
    const store = newStore();
    const planes = [await dataPlaneInProcess({ store, env }), await dataPlaneInProcess({ store, env })];
    await Promise.all(planes.flatMap(({ apps }) => [FIRST, SECOND].map((id) => apps.create({ app: nodeApp(id) }))));
    const services = await everywhere(store, "services");
    expect(services).toHaveLength(2);
    expect(new Set(services.map(({ metadata }) => metadata.name)).size).toBe(2);
    expect(await everywhere(store, "leases")).toEqual([]);
  });
});

test("a data plane that died while it took a host holds up other apps, but not that app's retry", async () => {
  const store = newStore();
  const dies = () => Promise.reject(new ClusterError(0, "died"));
  const overrides = {
    delete: dies,
    create(resource, ...rest) {
      return resource === "services" ? dies() : this.create(resource, ...rest);
    },
  };
  const wantsShop = (id) => ({ app: nodeApp(id, { ingress: { subdomain: "shop" } }) });
  const dead = await dataPlaneInProcess({ store, env, overrides });
  await expect(dead.apps.create(wantsShop(FIRST))).rejects.toMatchObject({ code: Code.Unavailable });
  expect(await everywhere(store, "leases")).toHaveLength(1);

  const { apps } = await dataPlaneInProcess({ store, env });
  await expect(apps.create(wantsShop({ ...FIRST, name: "other" }))).rejects.toThrow(
    /another deploy is taking the host/,
  );
  expect(urlOf((await apps.create(wantsShop(FIRST))).app)).toBe("https://shop.apps.example.com");
});

test("a KService with our labels counts only in its own tenant's namespace", async () => {
  const store = newStore();
  const { apps, admin, get } = await dataPlaneInProcess({ store, env });
  const other = { project: "other", domain: "dev", name: "web" };
  const theirs = (await apps.create({ app: nodeApp(other) })).app.status.k8sMetadata.namespace;
  const { kservice } = await admin.plan({ app: nodeApp(FIRST, { version: "forged", ingress: { subdomain: "shop" } }) });
  await createNamespace(store.in("elsewhere"));
  for (const namespace of ["elsewhere", theirs])
    await store.in(namespace).create("services", { ...kservice, metadata: { ...kservice.metadata, namespace } });

  const { app } = await apps.create({ app: nodeApp(FIRST, { version: "real", ingress: { subdomain: "shop" } }) });
  expect([urlOf(app), app.metadata.revision]).toEqual(["https://shop.apps.example.com", 1n]);
  expect((await get(FIRST)).spec).toEqual(app.spec);
  expect((await apps.list({})).apps).toHaveLength(2);
});

test("an app whose KService was lost in the home namespace goes on from its history in its tenant's", async () => {
  const store = newStore();
  const old = await dataPlaneInProcess({ env: ONE_NAMESPACE });
  for (const version of ["1", "2"]) await old.apps.create({ app: nodeApp(FIRST, { version }) });
  await old.close();
  for (const record of await everywhere(old.store, "controllerrevisions"))
    await store.create("controllerrevisions", {
      ...record,
      metadata: { ...record.metadata, ownerReferences: undefined },
    });

  const { apps, admin } = await dataPlaneInProcess({ store, env });
  const { app } = await apps.create({ app: nodeApp(FIRST, { version: "3" }) });
  expect(app.status.k8sMetadata.namespace).not.toBe("flyte");
  expect((await admin.listVersions({ appId: FIRST })).versions).toHaveLength(3);
});

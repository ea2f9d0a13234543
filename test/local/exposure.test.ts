import { Code } from "@connectrpc/connect";
import { KNATIVE } from "@flyte-apps/kube";
import { PlanResponse_Action as Action } from "@flyte-apps/shared/api";
import { describe, expect, test } from "vitest";
import { collect } from "../support/client.ts";
import { dataPlaneInProcess } from "../support/in-process.ts";
import { appOf, ID, servingApp } from "../support/rollouts.ts";

const appId = ID;
const SPECS = {
  anonymous: { securityContext: { allowAnonymous: true } },
  protected: {},
  private: { ingress: { private: true } },
};
const envOf = (gate: string, publicRoutes = "") => ({
  FLYTE_INTERNAL_APPS_BASE_DOMAIN: "apps.test",
  FLYTE_APPS_GATE_ENABLED: String(gate === "on"),
  ...(publicRoutes && { FLYTE_INTERNAL_APPS_PUBLIC_ROUTES: publicRoutes }),
});

/** Whether Knative's public gateway serves the app, and what ours asks of a caller. */
async function waysIn(web) {
  using feed = collect((options) => web.feed.follow({}, options));
  await web.until(() => expect(feed.messages[0].entries).toHaveLength(1));
  const { route } = feed.messages[0].entries[0];
  const isPublic = !(await web.service()).metadata.labels[KNATIVE.visibility];
  return `${isPublic ? "public" : "cluster-local"}, ${route ? (route.isOpen ? "no login" : "login") : "no route"}`;
}

test.for([
  ["on", "", "protected", "cluster-local, login"],
  ["on", "", "anonymous", "cluster-local, no login"],
  ["on", "", "private", "cluster-local, no route"],
  ["on", "anonymous", "protected", "cluster-local, login"],
  ["on", "anonymous", "anonymous", "public, no login"],
  ["on", "all", "protected", "public, login"],
  ["on", "all", "private", "cluster-local, no route"],
  ["off", "", "protected", "cluster-local, no route"],
  ["off", "", "anonymous", "public, no login"],
  ["off", "none", "anonymous", "cluster-local, no route"],
  ["off", "all", "protected", "public, no login"],
  ["off", "all", "private", "cluster-local, no route"],
])("with the gate %s and public routes %j, an app that is %s is %s", async ([gate, routes, kind, expected]) => {
  const web = await servingApp({ first: appOf("a", SPECS[kind]), env: envOf(gate, routes) });
  expect(await waysIn(web)).toBe(expected);
  expect((await web.get(ID)).status.ingress.publicUrl).toBe(
    /no route/.test(expected) ? "" : "https://web-p-d.apps.test",
  );
});

test("with the gate off, the deploy of an app that wants a login says why it has no URL", async () => {
  const { apps } = await dataPlaneInProcess({ env: envOf("off") });
  const { status } = (await apps.create({ app: appOf("a") })).app;
  expect(status.conditions[0].message).toMatch(/no URL, as it does not allow anonymous callers.*apps\.gate\.enabled/);
});

describe("when the settings change", () => {
  /** An app that was deployed under one configuration, with only a data plane of the other left. */
  async function after(kind, before, now) {
    const web = await servingApp({ first: appOf("a", SPECS[kind]), env: before });
    await web.close();
    return { ...web, ...(await dataPlaneInProcess({ store: web.home, env: now })), store: web.store };
  }

  test.for([
    ["protected", "on", "cluster-local, login"],
    ["anonymous", "on", "cluster-local, no login"],
    ["protected", "off", "cluster-local, no route"],
  ])("a public app that is %s is closed with the gate %s, and keeps its pods", async ([kind, gate, expected]) => {
    const web = await after(kind, envOf("off", "all"), envOf(gate));
    await web.until(async () => expect(await waysIn(web)).toBe(expected));
    expect((await web.service()).metadata.generation).toBe(1);
  });

  test("turning the gate on gives its URL to an app that waited for one", async () => {
    expect(await waysIn(await after("protected", envOf("off"), envOf("on")))).toBe("cluster-local, login");
  });

  test("nothing opens by itself, and an unchanged deploy opens it with the same pods", async () => {
    const web = await after("anonymous", envOf("on"), envOf("off"));
    expect((await web.get(ID)).status.conditions[0].message).toMatch(/Deploy it again to give it one/);
    expect([await waysIn(web), web.writes.filter((write) => write.endsWith(" services"))]).toEqual([
      "cluster-local, no route",
      [],
    ]);
    await web.apps.create({ app: appOf("a", SPECS.anonymous) });
    await web.until(async () => expect(await waysIn(web)).toBe("public, no login"));
    expect((await web.service()).metadata.generation).toBe(1);
  });
});

describe("a private app", () => {
  const open = appOf("b", { ...SPECS.anonymous, ingress: { private: false } });
  async function madePrivate() {
    const web = await servingApp({ first: appOf("a", SPECS.anonymous), env: envOf("on") });
    await web.deploy(appOf("a", { ...SPECS.anonymous, ...SPECS.private }));
    return web;
  }

  test.for([
    ["Create, as Flyte's SDK sends it", (web) => web.apps.create({ app: open })],
    ["Update", (web) => web.apps.update({ app: { ...open, metadata: { ...open.metadata, revision: 2n } } })],
    ["Deploy", (web) => web.admin.deploy({ app: open })],
    ["a rollback to a public version", (web) => web.admin.rollback({ appId, revision: 1n })],
  ])("stays private through %s", async ([, write]) => {
    const web = await madePrivate();
    const { app, warnings = ["stays private"] } = await write(web);
    expect([app.spec.ingress.private, warnings]).toEqual([true, [expect.stringContaining("stays private")]]);
    await web.says(/^ACTIVE/);
    expect(await waysIn(web)).toBe("cluster-local, no route");
  });

  test("gets no new version from a deploy that differs only in not saying so", async () => {
    const web = await madePrivate();
    expect((await web.deploy(appOf("a", SPECS.anonymous))).action).toBe(Action.NONE);
  });

  test("becomes public when a deploy says so", async () => {
    const web = await madePrivate();
    expect((await web.admin.deploy({ app: open, makePublic: true })).warnings).toEqual([]);
    await web.says(/^ACTIVE/);
    expect(await waysIn(web)).toBe("cluster-local, no login");
  });
});

test("a rollback to an anonymous version keeps the login", async () => {
  const web = await servingApp({ first: appOf("a", SPECS.anonymous), env: envOf("on") });
  await web.deploy(appOf("b"));
  await web.says(/^ACTIVE/);
  expect((await web.admin.rollback({ appId })).warnings).toEqual([expect.stringContaining("keeps its login")]);
  await web.says(/^ACTIVE/);
  expect([await web.split(), await waysIn(web)]).toEqual([{ a: 100 }, "cluster-local, login"]);
});

test.for(["on", "off"])("with the gate %s, no other app can take the host of a preview", async (gate) => {
  const web = await servingApp({ env: envOf(gate, "all") });
  const tag = `p${(await web.service()).metadata.uid.slice(0, 6)}`;
  const rival = (id, spec?) => web.apps.create({ app: { metadata: { id }, spec: appOf("x", spec).spec } });
  const taken = { code: Code.FailedPrecondition, rawMessage: expect.stringContaining("is taken") };
  const { app } = await rival({ name: tag, project: "web-p", domain: "d" });
  expect(app.status.ingress.publicUrl).toMatch(new RegExp(`//${tag}-web-p-d-[0-9a-f]{8}\\.`));
  const bySubdomain = rival({ name: "x", project: "q", domain: "d" }, { ingress: { subdomain: `${tag}-web-p-d` } });
  await expect(bySubdomain).rejects.toMatchObject(gate === "on" ? taken : { code: Code.InvalidArgument });
  await expect(rival({ name: tag, project: "other", domain: "d" })).resolves.toBeDefined();
});

import { Code } from "@connectrpc/connect";
import { KNATIVE } from "@flyte-apps/kube";
import { expect, test } from "vitest";
import { appOf, CANARY, ID, servingApp } from "../support/rollouts.ts";

const appId = ID;
const HOLD = { hold: true };
const HELD = /^DEPLOYING: Version 2 is held with no traffic/;
const REFUSED = { code: Code.FailedPrecondition };

test("a held version has no traffic however long it waits, and promoting it begins its canary", async () => {
  const web = await servingApp();
  await web.deploy(appOf("b"), { ...HOLD, ...CANARY });
  await expect(web.admin.promote({ appId })).rejects.toMatchObject(REFUSED);
  await web.says(HELD);
  await web.pass(86_400_000);
  expect(await web.says(HELD)).toContain((await web.rollout()).previewUrl);
  expect(await web.split()).toEqual({ a: 100, b: 0 });

  await expect(web.admin.promote({ appId, revision: 1n })).rejects.toMatchObject({ code: Code.Aborted });
  await web.admin.promote({ appId, revision: 2n });
  await web.says(/has 10%/);
  expect((await web.rollout()).previewUrl).toBe("");
  await web.admin.promote({ appId, skipCanary: true });
  await web.says(/^ACTIVE/);
  await expect(web.admin.abort({ appId })).rejects.toMatchObject(REFUSED);
});

test("a promote that is sent again, at any moment, does not skip the canary that follows a hold", async () => {
  const web = await servingApp();
  await web.deploy(appOf("b"), { ...HOLD, ...CANARY });
  await web.says(HELD);
  do await web.admin.promote({ appId });
  while (await web.knative.step());
  await web.says(/has 10%/);
  await web.admin.promote({ appId });
  await web.says(/has 10%/);
  expect(await web.split()).toEqual({ a: 90, b: 10 });
});

test("a strategy that comes with the unchanged spec of a held version is followed", async () => {
  const web = await servingApp();
  await web.deploy(appOf("b"), HOLD);
  await web.says(HELD);
  await web.deploy(appOf("b"), CANARY);
  await web.says(/Version 2 has 10%/);
  await web.deploy(appOf("b"), {});
  await web.says(/^ACTIVE/);
  expect((await web.deploy(appOf("b"), HOLD)).warnings).toEqual([expect.stringContaining("starts no pods")]);
});

test("an abort ends the preview and its pods, and the same spec tries the version again", async () => {
  const web = await servingApp();
  await web.deploy(appOf("b"), HOLD);
  await web.says(HELD);
  await web.admin.abort({ appId });
  await web.says(/^FAILED: Version 2 was taken back\. It was aborted\. Version 1 has all the traffic\.$/);
  await web.until(async () => expect(await web.running()).toEqual(["a"]));
  expect([await web.split(), (await web.rollout()).previewUrl]).toEqual([{ a: 100 }, ""]);
  await web.admin.abort({ appId });
  await expect(web.admin.promote({ appId })).rejects.toMatchObject(REFUSED);
  await web.apps.create({ app: appOf("b") });
  await web.says(HELD);
});

test("a hold is refused where no version serves, as the new one would get the traffic", async () => {
  const { admin } = await servingApp();
  const app = { metadata: { id: { ...ID, name: "new" } }, spec: appOf("b").spec };
  await expect(admin.deploy({ app, rollout: HOLD })).rejects.toMatchObject(REFUSED);
});

const SPECS = {
  open: { securityContext: { allowAnonymous: true } },
  gated: {},
  private: { ingress: { private: true } },
};
const GATE_ON = { FLYTE_APPS_GATE_ENABLED: "true", FLYTE_INTERNAL_APPS_BASE_DOMAIN: "apps.test" };

test.for([
  ["open", "open", "open"],
  ["open", "gated", "gated"],
  ["gated", "open", "gated"],
  ["open", "private", "private"],
  ["private", "open", "private"],
  ["private", "gated", "private"],
])("beside an app that is %s, a preview whose spec is %s is %s", async ([old, held, expected]) => {
  const web = await servingApp({ first: appOf("a", SPECS[old]), env: GATE_ON });
  await web.admin.deploy({ app: appOf("b", SPECS[held]), rollout: HOLD, makePublic: true });
  await web.says(HELD);
  const { labels } = (await web.service()).metadata;
  const { hostname } = new URL((await web.rollout()).previewUrl);
  const exposure = { true: "gated", open: "open" }[labels["flyte.org/app-gated"]] ?? "private";
  expect(exposure).toBe(expected);
  expect(hostname.replace(/^p\w{6}-web-p-d\./, "")).toBe(
    expected === "private" ? `${web.store.namespace}.svc` : "apps.test",
  );
});

test("an aborted version that asked to be public never opens the private one that stays", async () => {
  const web = await servingApp({ first: appOf("a", SPECS.private), env: GATE_ON });
  await web.admin.deploy({
    app: appOf("b", { ...SPECS.open, fate: "crash" }),
    rollout: { replace: true },
    makePublic: true,
  });
  await web.says(/Version 1 has all the traffic/);
  await web.pass(60_000);
  await web.says(/^FAILED/);
  const { labels } = (await web.service()).metadata;
  expect([labels[KNATIVE.visibility], labels["flyte.org/app-gated"]]).toEqual(["cluster-local", undefined]);
  expect((await web.get(ID)).status.ingress.publicUrl).toBe("");
});

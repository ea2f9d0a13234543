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
  expect(JSON.stringify((await web.service()).spec.traffic)).not.toContain("tag");
  await web.admin.promote({ appId });
  await expect(web.admin.abort({ appId })).rejects.toMatchObject(REFUSED);
  await web.says(/^ACTIVE/);
});

test("an abort ends the preview and its pods, and a restart tries the version again", async () => {
  const web = await servingApp();
  await web.deploy(appOf("b"), HOLD);
  await web.says(HELD);
  await web.admin.abort({ appId });
  await web.says(/^FAILED: Version 2 was taken back\. It was aborted\. Version 1 has all the traffic\.$/);
  await web.until(async () => expect(await web.running()).toEqual(["a"]));
  expect([await web.split(), (await web.rollout()).previewUrl]).toEqual([{ a: 100 }, ""]);
  await web.admin.abort({ appId });
  await expect(web.admin.promote({ appId })).rejects.toMatchObject(REFUSED);
  await web.admin.restart({ appId });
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
    expected === "private" ? "flyte.svc.cluster.local" : "apps.test",
  );
});

test("an aborted version that asked to be public never opens the private one that stays", async () => {
  const web = await servingApp({ first: appOf("a", SPECS.private) });
  await web.deploy(appOf("b", { ...SPECS.open, fate: "crash" }), { replace: true });
  await web.says(/Version 1 has all the traffic/);
  await web.pass(60_000);
  await web.says(/^FAILED/);
  expect((await web.service()).metadata.labels).toHaveProperty([KNATIVE.visibility]);
});

import { clone, create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { AppSchema, Spec_DesiredState, SpecSchema } from "@flyte-apps/shared/api";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { appWith, ID, settingsWith } from "../../fixtures/apps.ts";
import { readContent } from "../stored/stored-app.ts";
import { decide } from "./decide.ts";
import { createIntent, updateIntent } from "./intent.ts";

const NOW = "2026-01-02T03:04:05.000Z";
const JUST_AFTER = "2026-01-02T03:04:05.001Z";
const context = (overrides = {}) => ({
  settings: settingsWith({ publicRoutes: "all" }),
  now: Date.parse(NOW),
  storedSecrets: new Map(),
  orphanedRevision: 0n,
  zeroInitialScale: true,
  ...overrides,
});
const deploy = (current, app, overrides?) => decide(current, createIntent(app, ""), context(overrides));
const setState = (current, desiredState, overrides?) =>
  decide(
    current,
    updateIntent(create(AppSchema, { metadata: { id: ID }, spec: { desiredState } }), "", ""),
    context(overrides),
  );
const stored = (app = appWith()) => {
  const { result } = deploy(undefined, app);
  return { ...result, metadata: { ...result.metadata, resourceVersion: "7" } };
};
const { STOPPED, ACTIVE } = Spec_DesiredState;

test("a new KService holds the keys that Flyte's Go service reads", () => {
  const app = appWith({}, { id: { ...ID, org: "acme" } });
  expect(stored(app).metadata).toMatchObject({
    name: "web-team-dev",
    namespace: "flyte",
    labels: {
      "flyte.org/app-managed": "true",
      "flyte.org/project": "team",
      "flyte.org/domain": "dev",
      "flyte.org/app-name": "web",
    },
    annotations: {
      "flyte.org/app-id": "team/dev/web",
      "flyte.org/app-org": "acme",
      "flyte.org/spec": Buffer.from(toBinary(SpecSchema, app.spec)).toString("base64"),
      "flyte.org/spec-sha": expect.stringMatching(/^[0-9a-f]{16}$/),
    },
  });
});

test("an update keeps others' keys, and removes ours that left the spec", () => {
  const current = stored(
    appWith({ ingress: { private: true }, autoscaling: { scaledownPeriod: "600s" } }, { labels: { a: "b" } }),
  );
  current.metadata.labels["cost-centre"] = "42";
  current.metadata.annotations["serving.knative.dev/creator"] = "someone";
  const { metadata, spec } = decide(current, { ...createIntent(appWith(), ""), makesPublic: true }, context()).result;
  expect(metadata).toMatchObject({
    resourceVersion: "7",
    labels: { "cost-centre": "42" },
    annotations: { "serving.knative.dev/creator": "someone" },
  });
  expect(metadata.annotations["flyte.org/app-opening"]).toBe("public");
  expect(readContent(ID, metadata).metadata.labels).toEqual({});
  expect(spec.template.metadata.annotations).toEqual({});
});

test("changed defaults reach pods by a restart, not by an unchanged deploy or a new description", () => {
  const current = stored();
  const changed = { settings: settingsWith({ publicRoutes: "all", defaultEnvVars: { NEW: "1" } }) };
  expect(deploy(current, appWith(), changed).action).toBe("none");
  expect(deploy(current, appWith({ profile: { name: "n" } }), changed).result.spec).toBe(current.spec);
  const restart = { id: ID, desired: "unchanged", restart: true, mayCreate: false, actor: "", reason: "" };
  const { template } = decide(current, restart, context(changed)).result.spec;
  expect(template.spec.containers[0].env).toContainEqual({ name: "NEW", value: "1" });
  expect(template.metadata.annotations).toEqual({ "flyte.org/app-restarted-at": JUST_AFTER });
});

describe("a stop", () => {
  const running = stored(appWith({ autoscaling: { replicas: { min: 2, max: 3 }, scaledownPeriod: "600s" } }));

  test("is one merge patch", () => {
    expect(setState(running, STOPPED).patch).toMatchObject({
      metadata: {
        resourceVersion: "7",
        labels: { "flyte.org/app-stopped": "true", "networking.knative.dev/visibility": "cluster-local" },
        annotations: { "flyte.org/app-updated-at": JUST_AFTER },
      },
      spec: {
        template: {
          metadata: {
            annotations: { "autoscaling.knative.dev/min-scale": "0", "autoscaling.knative.dev/initial-scale": "0" },
          },
        },
      },
    });
  });

  test.each([
    ["a stop", (app) => setState(stored(app), STOPPED)],
    [
      "an app that is created stopped",
      (app) => deploy(undefined, { ...app, spec: { ...app.spec, desiredState: STOPPED } }),
    ],
  ])("%s has a pod that cannot run and holds no device", (_, write) => {
    const app = appWith({
      container: { command: ["serve"], resources: { limits: [{ name: "GPU", value: "8" }] } },
      extendedResources: { gpuAccelerator: { device: "H100" }, sharedMemory: {} },
    });
    const { spec } = write(app).result.spec.template;
    expect(spec.containers).toEqual([
      { name: "app", image: "app:1", resources: { limits: { "flyte.org/stopped": "1" } } },
    ]);
    expect(JSON.stringify(spec)).not.toMatch(/gpu|accelerator|volumes/i);
  });

  test("falls back for stock Knative, with no delay left to keep the pod", () => {
    expect(setState(running, STOPPED, { zeroInitialScale: false }).result.spec.template.metadata.annotations).toEqual({
      "autoscaling.knative.dev/min-scale": "0",
      "autoscaling.knative.dev/max-scale": "3",
      "autoscaling.knative.dev/window": "6s",
      "serving.knative.dev/progress-deadline": "2s",
    });
  });

  test.each([true, false])(
    "writes nothing a second time, and a start undoes it (zero initial scale: %s)",
    (zeroInitialScale) => {
      const stopped = setState(running, STOPPED, { zeroInitialScale }).result;
      expect(setState(stopped, STOPPED).action).toBe("none");
      const { action, result } = setState(stopped, ACTIVE);
      expect([action, result.spec]).toEqual(["start", running.spec]);
      // The reconciler opens it, once the stopped code has no traffic.
      expect(result.metadata.labels).toEqual({
        ...running.metadata.labels,
        "networking.knative.dev/visibility": "cluster-local",
      });
      expect(result.metadata.annotations["flyte.org/app-opening"]).toBe("public");
    },
  );
});

test("a KService that is not ours is never written", () => {
  const foreign = { metadata: { name: "web-team-dev" } };
  expect(() => deploy(foreign, appWith())).toThrow(expect.objectContaining({ code: Code.FailedPrecondition }));
  expect(() => setState(foreign, STOPPED)).toThrow(expect.objectContaining({ code: Code.NotFound }));
});

describe("for any valid app", () => {
  const text = fc.string({ unit: "grapheme", maxLength: 12 });
  const word = fc.stringMatching(/^[a-z][a-z0-9]{0,8}$/);
  const some = (fields) => fc.record(fields, { requiredKeys: [] });
  const map = (value) =>
    fc.dictionary(fc.oneof(word, fc.nat(20).map(String)), value, { maxKeys: 4, noNullPrototype: true });
  const seconds = fc.nat(10_000).map((count) => `${count}s`);
  const env = map(text.filter((value) => !value.includes("\0"))).map(Object.entries);
  const container = some({
    command: fc.array(text),
    env: env.map((entries) => entries.map(([key, value]) => ({ key, value }))),
    ports: fc.integer({ min: 1, max: 8000 }).map((containerPort) => [{ containerPort }]),
    resources: fc
      .subarray(["CPU", "GPU", "MEMORY"])
      .map((names) => ({ requests: names.map((name) => ({ name, value: "2" })) })),
  });
  const pod = fc.record({
    metadata: some({ labels: map(word), annotations: map(text) }),
    podSpec: fc.record({
      containers: env.map((entries) => [{ image: "app:1", env: entries.map(([name, value]) => ({ name, value })) }]),
      nodeSelector: map(word),
      hostAliases: fc.oneof(
        fc.constant(null),
        fc.array(fc.record({ ip: fc.ipV4(), hostnames: fc.array(word) }), { maxLength: 2 }),
      ),
      hostNetwork: fc.boolean(),
    }),
  });
  const rest = some({
    desiredState: fc.constantFrom(0, 1, 2, 3),
    ingress: some({ private: fc.boolean() }),
    autoscaling: some({ replicas: fc.nat(9).map((min) => ({ min, max: min * 2 })), scaledownPeriod: seconds }),
    timeouts: some({ requestTimeout: seconds }),
    extendedResources: some({
      gpuAccelerator: some({ device: word, deviceClass: fc.nat(4) }),
      sharedMemory: some({ mountName: word }),
    }),
    securityContext: some({
      secrets: fc.record({ group: word, key: word }).map((secret) => [secret]),
      allowAnonymous: fc.boolean(),
    }),
    profile: some({ shortDescription: text }),
    links: fc.array(some({ path: text, title: text }), { maxLength: 2 }),
  });
  const metadata = some({ labels: map(text), codeBundleUri: text, sourceCode: some({ link: text }) });
  const json = fc.tuple(fc.oneof(fc.record({ container }), fc.record({ pod })), rest, metadata);
  const reversed = (value) => {
    if (Array.isArray(value)) return value.map(reversed);
    return value && typeof value === "object"
      ? Object.fromEntries(
          Object.entries(value)
            .reverse()
            .map(([key, child]) => [key, reversed(child)]),
        )
      : value;
  };
  const withUnknownField = (app) => {
    const copy = clone(AppSchema, app);
    copy.spec = fromBinary(SpecSchema, Uint8Array.of(...toBinary(SpecSchema, app.spec), 0xc0, 0x3e, 0x01));
    return copy;
  };

  test("what was deployed reads back the same, and deploying it again writes nothing", () => {
    const property = fc.property(json, ([payload, spec, meta]) => {
      const app = withUnknownField(appWith({ ...payload, ...spec }, { ...meta, id: { ...ID, org: "acme" } }));
      const sent = clone(AppSchema, app);
      const service = JSON.parse(JSON.stringify(stored(app)));
      expect(app).toEqual(sent);
      const back = readContent(ID, service.metadata);
      expect(back).toEqual({ spec: app.spec, metadata: { ...app.metadata, revision: 1n } });
      expect(deploy(service, create(AppSchema, back)).action).toBe("none");
      expect(deploy(service, withUnknownField(appWith(reversed({ ...payload, ...spec }), reversed(meta)))).action).toBe(
        "none",
      );
    });
    return fc.assert(property, { seed: 20261225, numRuns: 150 });
  });
});

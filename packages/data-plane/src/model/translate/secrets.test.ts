import { Code } from "@connectrpc/connect";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { appWith, ID, settingsWith } from "../../fixtures/apps.ts";
import { secretObjectName, secretsUsedBy } from "../stored/stored-secret.ts";
import { buildTemplate } from "./template.ts";

const OWN = secretObjectName({ ...ID, name: "HF_TOKEN" });
const FOREIGN = secretObjectName({ project: "rival", domain: "dev", name: "HF_TOKEN" });
const stored = new Map([
  ["HF_TOKEN", { objectName: OWN, isPullSecret: false }],
  ["registry", { objectName: "pull", isPullSecret: true }],
]);
const build = (spec, settings = {}) => buildTemplate(ID, appWith(spec).spec, settingsWith(settings), stored);
const secrets = (...list) => ({ securityContext: { secrets: list } });
const pod = (podSpec, metadata = {}) => ({
  pod: { metadata, podSpec: { containers: [{ name: "app", image: "app:1" }], ...podSpec } },
});

test("a stored secret becomes a variable, and the template says which it uses", () => {
  const template = build(secrets({ key: "HF_TOKEN", mountRequirement: "ENV_VAR" }));
  expect(template.spec.containers[0].env[0]).toEqual({
    name: "HF_TOKEN",
    valueFrom: { secretKeyRef: { name: OWN, key: "value" } },
  });
  expect(secretsUsedBy(template)).toEqual([OWN]);
});

test("as a file it is there in lower case and as written", () => {
  const { spec } = build(secrets({ key: "HF_TOKEN", mountRequirement: "FILE" }));
  expect(spec.volumes.map(({ secret }) => secret)).toEqual([
    { secretName: OWN, items: [{ key: "value", path: "hf_token" }] },
  ]);
  expect(spec.containers[0].volumeMounts).toMatchObject([
    { mountPath: "/etc/flyte/secrets/hf_token", subPath: "hf_token" },
    { mountPath: "/etc/flyte/secrets/HF_TOKEN", subPath: "hf_token" },
  ]);
});

test("a pull secret goes to the kubelet and not into the container", () => {
  const { spec } = build(secrets({ key: "registry", envVar: "REGISTRY" }));
  expect(spec.imagePullSecrets).toEqual([{ name: "pull" }]);
  expect(JSON.stringify(spec.containers)).not.toContain("pull");
});

test("a group always means a plain Secret", () => {
  const template = build(secrets({ group: "hub", key: "HF_TOKEN", envVar: "T" }));
  expect(template.spec.containers[0].env[0].valueFrom).toEqual({ secretKeyRef: { name: "hub", key: "HF_TOKEN" } });
  expect(secretsUsedBy(template)).toEqual([]);
});

test("a key that is neither stored nor a Secret's name says how to store it", () => {
  expect(() => build(secrets({ key: "my_key" }))).toThrow(
    expect.objectContaining({
      code: Code.FailedPrecondition,
      rawMessage: expect.stringContaining("flyte create secret my_key"),
    }),
  );
});

const container = (fields) => pod({ containers: [{ name: "app", image: "app:1", ...fields }] });
const volume = (source) =>
  pod({
    containers: [{ name: "app", image: "app:1", volumeMounts: [{ name: "v", mountPath: "/v" }] }],
    volumes: [{ name: "v", ...source }],
  });

test.for([
  ["secrets[0].group", secrets({ group: FOREIGN, key: "value" })],
  ["secrets[0].key", secrets({ key: FOREIGN })],
  [
    "env[0].valueFrom.secretKeyRef.name",
    container({ env: [{ name: "A", valueFrom: { secretKeyRef: { name: FOREIGN, key: "value" } } }] }),
  ],
  ["envFrom[0].secretRef.name", container({ envFrom: [{ secretRef: { name: FOREIGN } }] })],
  ["volumes[0].secret.secretName", volume({ secret: { secretName: FOREIGN } })],
  ["volumes[0].projected.sources[0].secret.name", volume({ projected: { sources: [{ secret: { name: FOREIGN } }] } })],
  [
    "volumes[0].csi.nodePublishSecretRef.name",
    volume({ csi: { driver: "d", nodePublishSecretRef: { name: FOREIGN } } }),
  ],
  ["imagePullSecrets[0].name", pod({ imagePullSecrets: [{ name: FOREIGN }] })],
  ["metadata.annotations.inject", pod({}, { annotations: { inject: `flyte/${FOREIGN.toUpperCase()}#value` } })],
])("another project's secret cannot be named in %s", ([field, spec]) => {
  expect(() => build(spec)).toThrow(`${field}: names a Secret that flyte-apps stores`);
});

test("every name that a secret can get is fenced in", () => {
  const id = fc.record({ project: fc.string(), domain: fc.string(), name: fc.stringMatching(/^[\w.-]{1,253}$/) });
  const property = fc.property(id, (secret) => {
    expect(() => build(pod({ imagePullSecrets: [{ name: secretObjectName(secret) }] }))).toThrow("flyte-apps stores");
  });
  return fc.assert(property, { seed: 20261225, numRuns: 100 });
});

test.for([
  { labels: { "inject-flyte-secrets": "true" } },
  { labels: { project: "rival" } },
  { labels: { domain: "production" } },
  { labels: { organization: "other" } },
  { annotations: { "flyte.secrets/s0": "nnsxsorc" } },
])("a pod cannot ask Flyte's webhook by itself, in either mode: %j", (metadata) => {
  for (const secretMode of ["kubernetes", "flyte"])
    expect(() => build(pod({}, metadata), { secretMode })).toThrow("Flyte's secret webhook");
});

test("a pod may carry its own project and domain as labels", () => {
  const labels = { project: ID.project, domain: ID.domain };
  expect(build(pod({}, { labels })).metadata.labels).toEqual(labels);
});

import { Code } from "@connectrpc/connect";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { appWith, ID, settingsWith } from "../../fixtures/apps.ts";
import { caveats } from "./caveats.ts";
import { buildTemplate } from "./template.ts";

const build = (spec) => buildTemplate(ID, appWith(spec).spec, settingsWith());
const notes = (spec) => caveats(appWith(spec).spec, settingsWith());
const app = (fields = {}) => ({ name: "app", image: "app:1", ...fields });
const pod = (container = {}, rest = {}, annotations = {}) => ({
  pod: { metadata: { annotations }, podSpec: { containers: [app(container)], ...rest } },
});
const init = (fields, rest = {}) => pod({}, { initContainers: [app({ name: "fetch", ...fields })], ...rest });
const sidecar = (fields) => pod({}, { containers: [app(), app({ name: "engine", ...fields })] });
const volume = (source, mount = {}) =>
  pod({ volumeMounts: [{ name: "v", mountPath: "/v", ...mount }] }, { volumes: [{ name: "v", ...source }] });
const scaling = (name, value) => pod({}, {}, { [`autoscaling.knative.dev/${name}`]: value });

function mistakesOf(spec) {
  try {
    build(spec);
    return [];
  } catch (error) {
    expect(error).toMatchObject({ code: Code.InvalidArgument });
    return error.rawMessage.split("\n");
  }
}

test.for([
  [pod({ envFrom: [{ secretRef: null, name: "settings" }] }), "containers[0].envFrom[0].name: unknown field"],
  [pod({ readinessProbe: { httpGet: { pth: "/" } } }), "httpGet.pth: unknown field; did you mean path?"],
  [pod({ tty: true }), "containers[0].tty: is a Kubernetes field that Knative does not have"],
  [
    init({ restartPolicy: "Always" }),
    "initContainers[0].restartPolicy: is a Kubernetes field that Knative does not have; remove it, and move a sidecar from initContainers to containers",
  ],
  [volume({ nfs: { server: "a", path: "/" } }), "volumes[0].nfs: is a Kubernetes field"],
  [pod({}, { tolerations: [{ tolerationSeconds: "soon" }] }), "tolerations[0].tolerationSeconds: must be a whole"],
  [pod({}, { nodeSelector: { "a\nb": [] } }), 'nodeSelector["a\\nb"]: must be text'],
  [pod({}, { hostAliases: [{ hostnames: ["db"] }] }), "hostAliases[0].ip: is required"],
  [pod({ env: [null] }), "env[0]: must be a map"],
  [pod({ env: [{ name: "A", valueFrom: {} }] }), "env[0].valueFrom: needs exactly one of"],
  [pod({ env: [{ name: "A", value: "1", valueFrom: { secretKeyRef: { name: "a", key: "b" } } }] }), "not both"],
  [pod({ securityContext: { privileged: true } }), "privileged: can only be false"],
  [pod({ securityContext: { runAsUser: -1 } }), "runAsUser: must be from 0"],
  [pod({ ports: [{ containerPort: 80, protocol: "UDP" }] }), "protocol: can only be TCP"],
  [pod({}, { serviceAccountName: "A_" }), "serviceAccountName: must be lower-case"],
  [pod({ volumeMounts: [{ name: "weights", mountPath: "/w" }] }), "volumeMounts[0].name: names no volume"],
  [pod({}, { volumes: [{ name: "v", emptyDir: {} }] }), "volumes[0].name: is mounted by no container"],
  [volume({ emptyDir: {}, secret: { secretName: "a" } }), "volumes[0]: needs exactly one of"],
  [volume({ secret: { secretName: "a", defaultMode: "0644" } }), "defaultMode: must be a whole number"],
  [volume({ emptyDir: { sizeLimit: "1GB" } }), "sizeLimit: must be a non-negative Kubernetes quantity"],
  [volume({ emptyDir: {} }, { mountPath: "/dev/" }), "mountPath: must be an absolute path"],
  [volume({ emptyDir: {} }, { subPath: "a/../.." }), "subPath: must stay inside"],
  [volume({ persistentVolumeClaim: { claimName: "c", readOnly: true } }), "readOnly: must be true"],
  [
    init({ volumeMounts: [{ name: "v", mountPath: "/v" }] }, { volumes: [{ name: "v", configMap: { name: "c" } }] }),
    "initContainers[0].volumeMounts[0].readOnly: must be true",
  ],
  [init({ name: "app" }), "initContainers[0].name: is taken"],
  [init({ env: [{ name: "K_SERVICE" }] }), "initContainers[0].env[0]: the name is reserved"],
  [init({ livenessProbe: { tcpSocket: { port: 1 } } }), "livenessProbe: is not allowed in an init container"],
  [pod({ livenessProbe: {} }), "livenessProbe: needs exactly one of"],
  [pod({ livenessProbe: { httpGet: { port: "web" } } }), "httpGet.port: must be a number, or http for"],
  [pod({ readinessProbe: { failureThreshold: 2 } }), "failureThreshold: needs periodSeconds"],
  [sidecar({ readinessProbe: { httpGet: {} } }), "containers[1].readinessProbe.httpGet.port: is required"],
  [scaling("window", "5s"), "must be a duration of whole seconds from 6s to 1h"],
  [scaling("panicWindowPercentage", "0"), "must be a number from 1 to 100"],
  [{ ...scaling("minScale", "2"), autoscaling: { replicas: { max: 3 } } }, 'minScale"]: contradicts the rest'],
  [{ ...scaling("activation-scale", "4"), autoscaling: { replicas: { max: 3 } } }, "must not exceed the maximum"],
])("one mistake is one line (%#)", ([spec, line]) => {
  expect(mistakesOf(spec)).toEqual([expect.stringContaining(line)]);
});

test.for([
  pod({ readinessProbe: {}, imagePullPolicy: "", securityContext: { privileged: false } }),
  pod({}, { containerConcurrency: 1, idleTimeoutSeconds: 5 }),
  sidecar({ env: [{ name: "PORT", value: "1" }], readinessProbe: { httpGet: { path: "/up", port: 7001 } } }),
  volume({ persistentVolumeClaim: { claimName: "weights" } }),
  init({ tty: false, volumeMounts: [{ name: "v", mountPath: "/v" }] }, { volumes: [{ name: "v", emptyDir: {} }] }),
  {
    ...sidecar({ volumeMounts: [{ name: "shared-memory", mountPath: "/dev/shm" }] }),
    extendedResources: { sharedMemory: {} },
  },
])("what some Knative accepts is left to the cluster (%#)", (spec) => {
  expect([mistakesOf(spec), notes(spec)]).toEqual([[], []]);
});

describe("several mistakes", () => {
  test("are reported at once, from every part of the spec", () => {
    const container = { image: "App", lifecycle: { preStop: { exec: { command: ["sleep", "5"] } } } };
    const spec = { ...pod(container, { terminationGracePeriodSeconds: 45 }), timeouts: { requestTimeout: "-1s" } };
    expect(mistakesOf(spec)).toEqual([
      expect.stringMatching(/\[0\]\.lifecycle: .* Knative does not have; spec.timeouts.request_timeout sets/),
      expect.stringMatching(/GracePeriodSeconds: .* Knative does not have; spec.timeouts.request_timeout sets/),
      expect.stringMatching(/^spec.pod.pod_spec.containers\[0\].image: /),
      "spec.timeouts.request_timeout: must not be negative",
    ]);
  });

  test("come before a secret that is missing", () => {
    const spec = { container: { image: "App" }, securityContext: { secrets: [{ key: "my_key" }] } };
    expect(mistakesOf(spec)).toEqual([expect.stringMatching(/^spec.container.image: /)]);
  });

  test.for(["x", "語".repeat(200), "😀".repeat(200)])("fit a gRPC trailer however many there are (%#)", (key) => {
    const lines = mistakesOf(pod(Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [index + key, 1]))));
    expect(lines.at(-1)).toBe("There are more mistakes than these.");
    expect(lines.length).toBeGreaterThan(2);
    expect(lines.length).toBeLessThanOrEqual(21);
    expect(encodeURIComponent(lines.join("\n")).length).toBeLessThan(6100);
  });
});

test("any JSON in any field gives a template or InvalidArgument, and a status", () => {
  const field = fc.constantFrom(
    ..."name image env ports resources limits volumeMounts volumes containers initContainers emptyDir".split(" "),
    ..."startupProbe httpGet grpc port securityContext affinity constructor toString".split(" "),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(null, true, 0, -1, 1.5, "", "app"),
      fc.array(tie("value"), { maxLength: 2 }),
      fc.dictionary(field, tie("value"), { maxKeys: 3 }),
    ),
  }));
  const fields = fc.dictionary(field, value, { maxKeys: 3 });
  const property = fc.property(fields, fields, (container, rest) => {
    expect(mistakesOf(pod(container, rest)).length).toBeLessThanOrEqual(21);
    expect(notes(pod(container, rest)).length).toBeLessThanOrEqual(2);
  });
  return fc.assert(property, { seed: 20261225, numRuns: 500 });
});

test("in a stored spec, an unknown field that Knative would drop is left out, and the status says so", () => {
  const spec = volume({ emptyDir: { sizeLimt: "1Gi" } });
  expect(build(spec).spec.volumes).toEqual([{ name: "v", emptyDir: {} }]);
  expect(notes(spec)).toEqual(["Not applied: pod.pod_spec.volumes[0].emptyDir.sizeLimt."]);
});

test("an older spelling of a scaling key becomes the current one, which a stop overrides", () => {
  expect(build(scaling("minScale", "2")).metadata.annotations).toEqual({ "autoscaling.knative.dev/min-scale": "2" });
});

test.for([
  [{ ports: [{ name: "http1", containerPort: 7000 }] }, "http1", 7000],
  [{ ports: [{ containerPort: 7000 }] }, null, 7000],
  [{}, "http", 8080],
  [{}, 7001, 7001],
])("a startup probe gets a port's number (%#)", ([container, port, expected]) => {
  const [{ startupProbe }] = build(pod({ ...container, startupProbe: { httpGet: { port } } })).spec.containers;
  expect(startupProbe.httpGet.port).toBe(expected);
});

test("a gRPC probe on a port that is not named h2c gets a note", () => {
  const probed = (name, port) =>
    notes(pod({ ports: [{ name, containerPort: 7000 }], readinessProbe: { grpc: { port } } }));
  expect(probed("", 7000)).toEqual([expect.stringContaining("name its port h2c")]);
  expect([probed("h2c", 7000), probed("", 7001)]).toEqual([[], []]);
});

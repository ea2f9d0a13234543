import { expect, test } from "vitest";
import { dataPlaneKeys } from "../../config.ts";
import { appWith, ID, settingsWith } from "../../fixtures/apps.ts";
import { namedBy } from "./named-objects.ts";
import { buildTemplate } from "./template.ts";

function build({ metadata = {}, container = {}, spec = {}, ...rest }, keys = {}, stored = new Map()) {
  const volumeMounts = rest.volumes?.map(({ name }) => ({ name, mountPath: `/${name}` })) ?? [];
  const podSpec = { containers: [{ image: "app:1", volumeMounts, ...container }], ...rest };
  const app = appWith({ pod: { metadata, podSpec }, ...spec });
  return buildTemplate(ID, app.spec, settingsWith(dataPlaneKeys.parse(keys)), stored);
}

const ONE_NAMESPACE = { tenants: { enabled: "false" } };
const TOKEN = { volumes: [{ name: "token", projected: { sources: [{ serviceAccountToken: { path: "token" } }] } }] };

test.for([
  ["hostNetwork", { hostNetwork: true }],
  ["hostPID", { hostPID: true }],
  ["hostIPC", { hostIPC: true }],
  ["volumes[0].hostPath", { volumes: [{ name: "host", hostPath: { path: "/" } }] }],
  ["capabilities.add", { container: { securityContext: { capabilities: { add: ["NET_RAW"] } } } }],
  ["k8s.v1.cni.cncf.io/networks", { metadata: { annotations: { "k8s.v1.cni.cncf.io/networks": "other" } } }],
  ["cni.projectcalico.org/ipAddrs", { metadata: { annotations: { "cni.projectcalico.org/ipAddrs": "[]" } } }],
])("%s needs a privileged tenant", ([field, pod]) => {
  expect(() => build(pod)).toThrow(field);
  expect(() => build(pod)).toThrow("podSecurity: privileged");
  for (const keys of [{ tenants: { podSecurity: "privileged" } }, ONE_NAMESPACE])
    expect(build(pod, keys).spec).toBeDefined();
});

test.for([
  "flyte.org/apps-home",
  "flyte.org/project",
  "flyte.org/app-secrets",
  "apps.flyte.org/any",
  "serving.knative.dev/service",
  "serving.knative.dev/serviceUID",
  "networking.knative.dev/visibility",
])("no pod can set %s", (key) => {
  for (const kind of ["labels", "annotations"])
    expect(() => build({ metadata: { [kind]: { [key]: "x" } } }, { tenants: { podSecurity: "privileged" } })).toThrow(
      "reserved",
    );
});

test("every container loses raw sockets", () => {
  const securityContext = { runAsUser: 5, capabilities: { drop: ["CHOWN"] } };
  const { spec } = build({ initContainers: [{ name: "init", image: "init:1", securityContext }] });
  expect([...spec.containers, ...spec.initContainers].map(({ securityContext }) => securityContext)).toEqual([
    { capabilities: { drop: ["NET_RAW"] } },
    { runAsUser: 5, capabilities: { drop: ["CHOWN", "NET_RAW"] } },
  ]);
});

test("a pod gets a token only of an account that the operator has made", () => {
  for (const pod of [TOKEN, { automountServiceAccountToken: true }, { ...TOKEN, serviceAccountName: "default" }])
    expect(() => build(pod)).toThrow("gives no token");
  expect(build({ serviceAccountName: "default" }).spec.automountServiceAccountToken).toBe(false);
  const overrides = { "team/dev": { namespace: "team" } };
  for (const { spec } of [build({ ...TOKEN, serviceAccountName: "vault" }), build(TOKEN, { tenants: { overrides } })])
    expect(spec).toMatchObject(TOKEN);
});

test("what a template names is listed, without what we provide", () => {
  const pod = {
    serviceAccountName: "own",
    imagePullSecrets: [{ name: "own-registry" }],
    container: {
      args: ["{{.rawOutputDataPrefix}}"],
      env: [
        { name: "A", valueFrom: { secretKeyRef: { name: "twice", key: "a", optional: true } } },
        { name: "B", valueFrom: { configMapKeyRef: { name: "variable", key: "b" } } },
      ],
    },
    initContainers: [
      { name: "init", image: "init:1", envFrom: [{ secretRef: { name: "twice" } }, { configMapRef: { name: "all" } }] },
    ],
    volumes: [
      { name: "a", secret: { secretName: "file", optional: true } },
      { name: "b", projected: { sources: [{ secret: { name: "projected" } }, { configMap: { name: "projected" } }] } },
      { name: "c", csi: { driver: "vault", nodePublishSecretRef: { name: "driver" } } },
      { name: "d", persistentVolumeClaim: { claimName: "disk" } },
    ],
    spec: { securityContext: { secrets: [{ key: "STORED", envVar: "STORED" }] } },
  };
  const keys = {
    imagePullSecrets: ["registry"],
    uploads: { bucket: "code", proxy: { port: "1", url: "http://proxy" } },
  };
  const stored = new Map([["STORED", { objectName: `flyte-secret-stored-${"0".repeat(32)}` }]]);
  const { serviceAccount, ...lists } = namedBy(build(pod, keys, stored));
  const names = Object.values(lists).map((list) => list.map(({ name, optional }) => (optional ? `${name}?` : name)));
  expect([serviceAccount, ...names]).toEqual([
    "own",
    ["twice", "file?", "projected", "driver", "own-registry?"],
    ["variable", "all", "projected"],
    ["disk"],
  ]);
});

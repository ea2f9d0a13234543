import type { IncomingMessage } from "node:http";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { fromBinary } from "@bufbuild/protobuf";
import { type App, CreateRequestSchema } from "@flyte-apps/shared/api";
import { beforeAll, expect, test } from "vitest";
import { serveOnLoopback } from "../support/loopback.ts";
import { IMAGE, startSdk } from "./sdk.ts";
import { useTarget } from "./target.ts";

const { api } = await useTarget();
const requests: IncomingMessage[] = [];
const sent = new Map<string | undefined, App | undefined>();

beforeAll(async () => {
  using recorder = await serveOnLoopback(async (request, response) => {
    requests.push(request);
    const body = gunzipSync(await buffer(request));
    const { app } = fromBinary(CreateRequestSchema, body);
    sent.set(app?.metadata?.id?.name, app);
    // CreateResponse has the same one field.
    response.writeHead(200, { "content-type": "application/proto" }).end(body);
  });
  const sdk = await startSdk(recorder.url);
  await sdk.python(["from workloads import APPS", "flyte.deploy(*APPS, version='v1', copy_style='none')"]);
  sdk.close();
  expect(sdk.strays).toEqual([]);
});

/** The Revision template that the server makes of what the SDK sent. */
async function plan(name: string) {
  const { kservice, refusal } = await api.admin.plan({ app: sent.get(name) });
  // By default Knative keeps node affinity behind a flag.
  const isGated = refusal?.code === "failed_precondition" && refusal.message.includes("kubernetes.podspec-affinity");
  if (!isGated) expect(refusal).toBeUndefined();
  const { metadata, spec } = JSON.parse(JSON.stringify(kservice)).spec.template;
  return { ...metadata, pod: spec, app: spec.containers.find((container) => container.name === "app") };
}

test("the SDK posts gzipped binary Connect over HTTP/1.1, with no deadline", () => {
  expect(requests).toHaveLength(10);
  for (const { method, url, httpVersion, headers } of requests) {
    expect([method, url, httpVersion]).toEqual(["POST", "/flyteidl2.app.AppService/Create", "1.1"]);
    expect(headers).toMatchObject({ "content-type": "application/proto", "content-encoding": "gzip" });
    expect(headers).not.toHaveProperty("connect-timeout-ms");
  }
});

test("it sets no field that we leave out", () => {
  for (const app of sent.values())
    expect(JSON.stringify(app, (_, value) => (typeof value === "bigint" ? 0 : value))).not.toContain("$unknown");
});

test("its defaults", async () => {
  const { app, annotations } = await plan("plain");
  expect(app).toMatchObject({ image: IMAGE, command: ["node", "server.js"], ports: [{ containerPort: 8080 }] });
  expect(annotations).toMatchObject({ "autoscaling.knative.dev/max-scale": "1" });
});

test("a number of GPUs gets its real name and an equal limit", async () => {
  const { app, pod } = await plan("any-gpu");
  expect(app.resources).toEqual({
    requests: { cpu: "250m", memory: "64Mi", "ephemeral-storage": "1Gi", "nvidia.com/gpu": "2" },
    limits: { cpu: "1", memory: "1Gi", "nvidia.com/gpu": "2" },
  });
  expect(pod).not.toHaveProperty("affinity");
});

test.each([
  [
    "gpu-slice",
    "nvidia.com/gpu",
    { "k8s.amazonaws.com/accelerator": "nvidia-tesla-a100", "k8s.amazonaws.com/gpu-partition-size": "1g.5gb" },
  ],
  [
    "tpu",
    "google.com/tpu",
    { "cloud.google.com/gke-tpu-accelerator": "tpu-v5p-slice", "cloud.google.com/gke-tpu-topology": "2x2x1" },
  ],
])("the named device of %s picks its nodes", async (name, resource, nodeLabels) => {
  const { app, pod } = await plan(name);
  const labels = Object.entries(nodeLabels);
  expect(app.resources.limits).toEqual({ [resource]: "1" });
  expect(pod.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms).toEqual([
    { matchExpressions: labels.map(([key, value]) => ({ key, operator: "In", values: [value] })) },
  ]);
  expect(pod.tolerations).toEqual(
    labels.map(([key, value]) => ({ key, operator: "Equal", value, effect: "NoSchedule" })),
  );
});

test.each([
  ["shm", { medium: "Memory", sizeLimit: "1Gi" }],
  ["shm-auto", { medium: "Memory" }],
])("%s is a volume in memory", async (name, emptyDir) => {
  const { app, pod } = await plan(name);
  expect(pod.volumes).toEqual([{ name: "flyte-shm", emptyDir }]);
  expect(app.volumeMounts).toEqual([{ name: "flyte-shm", mountPath: "/dev/shm" }]);
});

test("secrets become a variable and a file", async () => {
  const { app, pod } = await plan("secrets");
  expect(app.env).toContainEqual({ name: "API_KEY", valueFrom: { secretKeyRef: { name: "api-key", key: "api-key" } } });
  expect(pod.volumes).toMatchObject([{ secret: { secretName: "db", items: [{ key: "password", path: "password" }] } }]);
  expect(app.volumeMounts).toEqual([{ name: pod.volumes[0].name, mountPath: "/etc/flyte/secrets/db", readOnly: true }]);
});

test.each([
  [
    "busy",
    {
      "min-scale": "2",
      "max-scale": "9",
      metric: "concurrency",
      target: "4",
      window: "60s",
      "scale-down-delay": "240s",
    },
    45,
  ],
  ["by-rate", { "max-scale": "3", metric: "rps", target: "50" }, 300],
])("the scaling and timeout of %s", async (name, scaling, timeoutSeconds) => {
  const { annotations, pod } = await plan(name);
  for (const [key, value] of Object.entries(scaling))
    expect(annotations[`autoscaling.knative.dev/${key}`], key).toBe(value);
  expect(pod.timeoutSeconds).toBe(timeoutSeconds);
});

test("a pod template keeps its sidecar, labels and annotations", async () => {
  const { app, pod, labels, annotations } = await plan("pod");
  expect(pod.containers.map(({ name }) => name)).toEqual(["sidecar", "app"]);
  expect([labels.team, annotations["example.test/note"]]).toEqual(["search", "kept"]);
  expect(app).toMatchObject({ image: IMAGE, ports: [{ containerPort: 9000 }] });
  expect(app.resources).toEqual({ requests: { cpu: "1", "nvidia.com/gpu": "1" }, limits: { "nvidia.com/gpu": "1" } });
  expect(app.env).toEqual(
    expect.arrayContaining([
      { name: "FROM_APP", value: "1" },
      { name: "FROM_POD", value: "2" },
    ]),
  );
});

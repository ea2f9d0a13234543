import { setTimeout as sleep } from "node:timers/promises";
import { create } from "@bufbuild/protobuf";
import { createNamespace } from "@flyte-apps/kube";
import { connectKubernetes } from "@flyte-apps/kube/rest";
import { AppSchema, phaseOf, Spec_DesiredState, Status_DeploymentStatus } from "@flyte-apps/shared/api";

const TIME = "2026-01-01T00:00:00Z";
const PATTERN = "app-xxxxx";

export const idOf = (index: number) => ({
  project: "bench",
  domain: "dev",
  name: `app-${String(index).padStart(5, "0")}`,
});
export const nameOf = (index: number) => `${idOf(index).name}-bench-dev`;

/** About what Flyte's SDK sends for a small FastAPI app. */
export function benchApp(id, description = "Serves a small model") {
  const container = {
    image: "ghcr.io/example/model-server:1.4.2",
    command: ["fserve", "--version", "4f1c0d9e7b", "--project", "bench", "--domain", "dev", "--"],
    args: ["uvicorn", "main:app", "--port", "8080"],
    env: ["LOG_LEVEL", "MODEL_NAME", "WORKERS"].map((key) => ({ key, value: "some-value" })),
    ports: [{ containerPort: 8080 }],
    resources: {
      requests: [
        { name: 1, value: "500m" },
        { name: 3, value: "1Gi" },
      ],
    },
  };
  return create(AppSchema, {
    metadata: { id },
    spec: {
      appPayload: { case: "container", value: container },
      desiredState: Spec_DesiredState.ACTIVE,
      autoscaling: { replicas: { min: 1, max: 3 } },
      ingress: {},
      profile: { type: "FastAPI", shortDescription: description },
      runtimeMetadata: { type: 1, version: "2.12.1", flavor: "python" },
    },
  });
}

const conditions = (...types) => types.map((type) => ({ type, status: "True", lastTransitionTime: TIME }));

function readyStatus(name: string, observedGeneration = 1) {
  const revision = `${name}-00001`;
  return {
    observedGeneration,
    conditions: conditions("ConfigurationsReady", "Ready", "RoutesReady"),
    latestCreatedRevisionName: revision,
    latestReadyRevisionName: revision,
    traffic: [{ latestRevision: true, percent: 100, revisionName: revision }],
    url: `http://${name}.apps.example.com`,
  };
}

/** Waits until an app has rolled out, since no server caches it before. With a `cluster`, it plays Knative's part. */
export async function untilReady(api, id, cluster?): Promise<void> {
  const name = `${id.name}-${id.project}-${id.domain}`;
  const service = await cluster?.get("services", name);
  await cluster?.updateStatus("services", { ...service, status: readyStatus(name, service.metadata.generation) });
  const { PENDING, DEPLOYING } = Status_DeploymentStatus;
  for (
    const patience = AbortSignal.timeout(120_000);
    [PENDING, DEPLOYING].includes(phaseOf(await api.get(id)));
    await sleep(100)
  )
    if (patience.aborted) throw new Error(`${name} does not become ready`);
}

/** Writes running apps straight to the API server: a KService, a Revision and a Pod each, as Knative would leave them. */
export async function openFleet(kubeconfig: string, namespace: string, admin) {
  const cluster = connectKubernetes({ namespace, kubeconfig });
  await createNamespace(cluster);
  const manifest = JSON.stringify((await admin.plan({ app: benchApp({ ...idOf(0), name: PATTERN }) })).kservice);

  async function put(resource, object, status) {
    return cluster.updateStatus(resource, { ...(await cluster.create(resource, object)), status });
  }

  async function add(index: number) {
    const name = nameOf(index);
    const revision = `${name}-00001`;
    const kservice = JSON.parse(manifest.replaceAll(PATTERN, idOf(index).name));
    const service = await put("services", kservice, readyStatus(name));
    const owners = {
      service: name,
      configuration: name,
      configurationGeneration: "1",
      serviceUID: service.metadata.uid,
      revision,
    };
    const labels = Object.fromEntries(
      Object.entries(owners).map(([key, value]) => [`serving.knative.dev/${key}`, value]),
    );
    const { spec, metadata } = kservice.spec.template;
    await put(
      "revisions",
      { metadata: { ...metadata, name: revision, labels }, spec },
      {
        conditions: conditions("Active", "ContainerHealthy", "Ready", "ResourcesAvailable"),
        actualReplicas: 1,
        desiredReplicas: 1,
      },
    );
    const env = Array.from({ length: 27 }, (_, at) => ({ name: `SERVING_SETTING_${at}`, value: revision }));
    const containers = [...spec.containers, { name: "queue-proxy", image: "knative/queue:1", env }];
    const running = {
      ready: true,
      restartCount: 0,
      imageID: `sha256:${"0".repeat(64)}`,
      state: { running: { startedAt: TIME } },
    };
    await put(
      "pods",
      { metadata: { name: `${revision}-pod`, labels }, spec: { containers } },
      {
        phase: "Running",
        conditions: conditions("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"),
        containerStatuses: containers.map(({ name, image }) => ({ name, image, ...running })),
      },
    );
  }

  return {
    cluster,
    add,
    async remove(index: number) {
      await cluster.delete("services", nameOf(index));
      await cluster.delete("revisions", `${nameOf(index)}-00001`);
      await cluster.delete("pods", `${nameOf(index)}-00001-pod`);
    },
    async fill(count: number) {
      const indexes = Array(count).keys();
      const work = async () => {
        for (const index of indexes) await add(index);
      };
      await Promise.all(Array.from({ length: 16 }, work));
      await sleep(1000);
    },
    /** A change that clients see as a new metadata.revision, made behind the planes' backs. */
    setRevision: (index: number, revision: number) =>
      cluster.patch("services", nameOf(index), {
        metadata: { annotations: { "flyte.org/app-revision": String(revision) } },
      }),
  };
}

import { KNATIVE } from "@flyte-apps/kube";
import type { MemoryCluster } from "@flyte-apps/local-cluster";
import { sameJson } from "../../../packages/local-cluster/src/json.ts";
import { hasTemplateOf } from "../../../packages/local-cluster/src/knative/manifests.ts";
import { routesOf } from "../../../packages/local-cluster/src/knative/routes.ts";
import { serviceStatus } from "../../../packages/local-cluster/src/knative/service-status.ts";

const condition = (type, isTrue, rest = {}) => ({ type, status: isTrue ? "True" : "False", ...rest });
const waiting = (reason, message?) => ({
  containerStatuses: [{ name: "app", ready: false, restartCount: 0, state: { waiting: { reason, message } } }],
});
const RUNNING = { containerStatuses: [{ name: "app", ready: true, restartCount: 0, state: { running: {} } }] };

/** The ways in which a pod does not come up: what Kubernetes shows, and what the app's status must then say. */
export const FATES = {
  crash: { status: waiting("CreateContainerError", "boom"), told: /^FAILED.*boom/ },
  configMap: {
    status: waiting("ContainerCreating"),
    event: ["FailedMount", 'configmap "c" not found'],
    told: /^FAILED.*configmap "c"/,
  },
  network: {
    status: waiting("ContainerCreating"),
    event: ["FailedCreatePodSandBox", "no address"],
    told: /^DEPLOYING.*no address/,
  },
  probe: {
    status: RUNNING,
    event: ["Unhealthy", "Startup probe failed: 500"],
    told: /^DEPLOYING.*startup probe failed: 500/,
  },
  wrongPort: { status: RUNNING, told: /^DEPLOYING.*port 7000/ },
  evicted: { status: { phase: "Failed", reason: "Evicted", message: "low on memory" }, told: /evicted: low on memory/ },
  gated: {
    status: { conditions: [condition("PodScheduled", false, { reason: "SchedulingGated" })] },
    told: /^PENDING.*scheduling gate/,
  },
  quota: { event: ["FailedCreate", "exceeded quota"], told: /^DEPLOYING.*exceeded quota/ },
};

const NO_GPU = { reason: "Unschedulable", message: "1 Insufficient nvidia.com/gpu" };
const wantsGpu = ({ spec }) => spec.containers[0].resources?.limits?.["nvidia.com/gpu"];

export const variableOf = (object, name) =>
  object?.spec.containers[0].env?.find((variable) => variable.name === name)?.value;

/** Knative for one KService, taking one step when told. It keeps a pod for every Revision, as if it never scaled to zero. */
export function steppedKnative(cluster: MemoryCluster, name: string, { gpus = 1 } = {}) {
  /** What the image's tag means now. */
  const registry = { digest: "sha256:1" };
  let isMended = false;
  const itemsOf = async (resource) => (await cluster.list(resource, {})).items;
  const generationOf = ({ metadata }) => Number(metadata.labels[KNATIVE.generation]);
  const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => [{ apiVersion, kind, name, uid }];
  const isReady = ({ status }) => status?.conditions?.[0].status === "True";

  async function createRevision(service) {
    const { metadata, spec } = service.spec.template;
    const { uid, generation } = service.metadata;
    const labels = {
      ...metadata.labels,
      [KNATIVE.service]: name,
      [KNATIVE.serviceUid]: uid,
      [KNATIVE.generation]: String(generation),
    };
    const own = {
      name: `${name}-${uid.slice(0, 4)}-${generation}`,
      labels,
      annotations: metadata.annotations,
      ownerReferences: ownedBy(service),
    };
    await cluster.create("revisions", { metadata: own, spec });
  }

  async function startPod(revision) {
    const { name: revisionName, labels, annotations } = revision.metadata;
    const hasNode = !revision.spec.containers[0].resources?.limits?.["flyte.org/stopped"];
    const { image } = revision.spec.containers[0];
    const lacksGpu = wantsGpu(revision) && (await itemsOf("pods")).filter(wantsGpu).length >= gpus;
    const fate = lacksGpu
      ? { status: { conditions: [condition("PodScheduled", false, NO_GPU)] } }
      : FATES[isMended ? "" : variableOf(revision, "FATE")];
    const ready = hasNode ? !fate : annotations[KNATIVE.initialScale] === "0";
    let involvedObject = { kind: "ReplicaSet", name: `${revisionName}-deployment-1` };
    if (fate !== FATES.quota) {
      const metadata = {
        name: `${revisionName}-pod`,
        labels: { ...labels, [KNATIVE.revision]: revisionName },
        ownerReferences: ownedBy(revision),
      };
      const pod = await cluster.create("pods", { metadata, spec: revision.spec });
      const status = hasNode
        ? (fate?.status ?? { ...RUNNING, conditions: [condition("Ready", true)] })
        : { phase: "Pending" };
      await cluster.updateStatus("pods", { ...pod, status });
      involvedObject = { kind: "Pod", name: metadata.name, uid: pod.metadata.uid };
    }
    const [reason, message] = fate?.event ?? [];
    if (reason)
      await cluster.create("events", {
        metadata: { name: revisionName },
        type: "Warning",
        reason,
        message,
        involvedObject,
      });
    await cluster.updateStatus("revisions", {
      ...revision,
      status: {
        conditions: [{ type: "Ready", status: ready ? "True" : "Unknown" }],
        containerStatuses: [{ imageDigest: image.includes("@") ? image : `${image}@${registry.digest}` }],
      },
    });
  }

  /** Returns whether there was something to do. */
  async function step(): Promise<boolean> {
    const service = await cluster.get("services", name);
    if (!service) return false;
    const revisions = (await itemsOf("revisions")).sort((a, b) => generationOf(b) - generationOf(a));
    const [latest] = revisions;
    if (!latest || !hasTemplateOf(latest, service)) return createRevision(service).then(() => true);
    const status = serviceStatus(service, latest, revisions.find(isReady), routesOf(service, revisions));
    if (!sameJson(status, service.status))
      return cluster.updateStatus("services", { ...service, status }).then(() => true);
    return latest.status ? false : startPod(latest).then(() => true);
  }

  return {
    // A conflict means that the data plane wrote meanwhile, which leaves more to do.
    step: () => step().catch((error) => ([404, 409].includes(error.status) ? true : Promise.reject(error))),
    pods: () => itemsOf("pods"),
    registry,
    /** From now on every new pod comes up. */
    mend() {
      isMended = true;
    },
    /** Knative's garbage collector at its keenest. */
    async collectGarbage() {
      const { spec, status } = (await cluster.get("services", name)) ?? {};
      const targets = [...(spec?.traffic ?? []), ...(status?.traffic ?? [])].map(({ revisionName }) => revisionName);
      const kept = [...targets, status?.latestReadyRevisionName, status?.latestCreatedRevisionName];
      for (const { metadata, status } of await itemsOf("revisions"))
        if (status && !kept.includes(metadata.name)) await cluster.delete("revisions", metadata.name);
    },
    /** The Revisions that a request can reach, at the app's host or at a preview's. */
    async routed() {
      const service = await cluster.get("services", name);
      const targets = service?.status?.traffic?.filter(({ percent, tag }) => percent > 0 || tag) ?? [];
      const revisions = await Promise.all(targets.map(({ revisionName }) => cluster.get("revisions", revisionName)));
      return { service, revisions: revisions.filter(Boolean) };
    },
  };
}

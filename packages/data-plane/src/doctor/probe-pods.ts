import { randomBytes } from "node:crypto";
import type { Cluster, KubeSecret, Pod, PodSpec } from "@flyte-apps/kube";
import { pause } from "@flyte-apps/shared";

/** For a node to be found, an image to be pulled, and the probe's own patience. */
const POD_SECONDS = 120;
const PROBE_PATIENCE_SECONDS = 20;
const POLL_MS = 250;

/** A probe that could not be run, which says nothing of the network. */
export class ProbeFailure extends Error {}

/** Runs the data plane's image as a probe, in pods that are placed and secured as the data plane's own are. */
export class ProbePods {
  readonly #model: PodSpec;
  readonly #made: { cluster: Cluster; name: string }[] = [];

  constructor(dataPlanePod: PodSpec) {
    this.#model = dataPlanePod;
  }

  async copyPullSecrets(from: Cluster, to: Cluster): Promise<void> {
    for (const { name = "" } of this.#model.imagePullSecrets ?? []) {
      const secret: KubeSecret | undefined = await from.get("secrets", name);
      if (secret) await to.create("secrets", { ...secret, metadata: { name } });
    }
  }

  /** Resolves to the address of a pod that takes connections on these ports. */
  async listen(cluster: Cluster, ports: number[]): Promise<string> {
    const name = await this.#start(cluster, ["--listen", ...ports.map(String)]);
    const addressOf = ({ status }: Pod) => (status?.phase === "Running" ? status.podIPs?.[0]?.ip : undefined);
    const address = await this.#until(cluster, name, addressOf);
    return address.includes(":") ? `[${address}]` : address;
  }

  /** Resolves to the state of each target: open, closed or unresolved. The pod waits a while for the expected ones. */
  async connect(cluster: Cluster, expected: { open: string[]; closed: string[] }): Promise<Map<string, string>> {
    const { open, closed } = expected;
    const args = ["--patience", String(PROBE_PATIENCE_SECONDS), "--open", ...open, "--closed", ...closed];
    const name = await this.#start(cluster, args);
    await this.#until(cluster, name, ({ status }) => ["Succeeded", "Failed"].find((phase) => phase === status?.phase));
    const output = (await Array.fromAsync(cluster.logs(name, { container: "probe" }))).join("");
    const lines = output.matchAll(/^\S+ (open|closed|unresolved) (\S+)/gm);
    const states = new Map(Array.from(lines, ([, state = "", target = ""]) => [target, state]));
    if ([...open, ...closed].every((target) => states.has(target))) return states;
    throw new ProbeFailure(`the probe in ${cluster.namespace} gave no result: ${output.slice(-300)}`);
  }

  async deleteAll(): Promise<void> {
    await Promise.all(this.#made.map(({ cluster, name }) => cluster.delete("pods", name, { gracePeriodSeconds: 1 })));
  }

  async #start(cluster: Cluster, args: string[]): Promise<string> {
    const { containers, securityContext, imagePullSecrets, tolerations, nodeSelector } = this.#model;
    const { image, imagePullPolicy, args: [program = ""] = [], securityContext: ofContainer } = containers[0] ?? {};
    const container = {
      name: "probe",
      image,
      imagePullPolicy,
      args: [program, "probe-network", ...args],
      resources: { requests: { cpu: "10m", memory: "64Mi" }, limits: { memory: "192Mi" } },
      securityContext: ofContainer,
    };
    const spec = {
      containers: [container],
      restartPolicy: "Never",
      activeDeadlineSeconds: 3 * POD_SECONDS,
      automountServiceAccountToken: false,
      enableServiceLinks: false,
      securityContext,
      imagePullSecrets,
      tolerations,
      nodeSelector,
    };
    const name = `flyte-apps-probe-${randomBytes(4).toString("hex")}`;
    await cluster.create("pods", { metadata: { name }, spec });
    this.#made.push({ cluster, name });
    return name;
  }

  async #until<T>(cluster: Cluster, name: string, read: (pod: Pod) => T | undefined): Promise<T> {
    const deadline = performance.now() + POD_SECONDS * 1000;
    for (; ; await pause(POLL_MS)) {
      const pod = await cluster.get("pods", name);
      const value = pod && read(pod);
      if (value) return value;
      if (pod && pod.status?.phase !== "Failed" && performance.now() < deadline) continue;
      const { containerStatuses, conditions = [], phase = "gone" } = pod?.status ?? {};
      const cause =
        containerStatuses?.[0]?.state?.waiting?.reason ?? conditions.find(({ message }) => message)?.message;
      throw new ProbeFailure(`a probe's pod in ${cluster.namespace} is ${phase}${cause ? `: ${cause}` : ""}`);
    }
  }
}

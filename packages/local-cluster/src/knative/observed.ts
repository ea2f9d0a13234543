import { type Cluster, KNATIVE, type KService, type KubeObject, type Pod, type Revision } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { generationOf, ownerUid } from "./manifests.ts";
import { Mirror } from "./mirror.ts";

/** What the reconciler knows of the cluster. */
export class Observed {
  readonly services: Mirror<"services">;
  readonly revisions: Mirror<"revisions">;
  readonly pods: Mirror<"pods">;
  readonly history: Mirror<"controllerrevisions">;

  constructor(cluster: Cluster, logger: Logger, onChange: (service: string) => void) {
    const common = { cluster, logger, onChange };
    const byLabel = ({ metadata }: KubeObject) => metadata.labels?.[KNATIVE.service];
    const byOwner = ({ metadata }: KubeObject) =>
      metadata.ownerReferences?.find(({ kind }) => kind === "Service")?.name;
    this.services = new Mirror("services", { ...common, serviceOf: ({ metadata }) => metadata.name });
    this.revisions = new Mirror("revisions", { ...common, serviceOf: byLabel });
    this.pods = new Mirror("pods", { ...common, serviceOf: byLabel });
    this.history = new Mirror("controllerrevisions", { ...common, serviceOf: byOwner });
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#mirrors().map(({ informer }) => informer.run(signal)));
  }

  isCurrent(service: string): boolean {
    return this.#mirrors().every((mirror) => mirror.isCurrent(service));
  }

  /** Newest first, without those of an earlier KService of the same name. */
  revisionsOf({ metadata: { name, uid } }: KService): Revision[] {
    return this.revisions
      .of(name)
      .filter((revision) => ownerUid(revision) === uid)
      .sort((a, b) => generationOf(b) - generationOf(a));
  }

  /** Without those that are terminating. */
  podsOf({ metadata: { labels, uid } }: Revision): Pod[] {
    return this.pods
      .of(labels?.[KNATIVE.service] ?? "")
      .filter((pod) => ownerUid(pod) === uid && !pod.metadata.deletionTimestamp);
  }

  #mirrors() {
    return [this.services, this.revisions, this.pods, this.history];
  }
}

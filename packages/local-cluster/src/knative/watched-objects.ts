import { type Cluster, KNATIVE, type KService, type KubeObject, type Pod, type Revision } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { generationOf, isRetired, ownerUid } from "./manifests.ts";
import { WatchedCollection } from "./watched-collection.ts";

/** What the reconciler knows of the cluster. */
export class WatchedObjects {
  readonly services: WatchedCollection<"services">;
  readonly revisions: WatchedCollection<"revisions">;
  readonly pods: WatchedCollection<"pods">;
  readonly history: WatchedCollection<"controllerrevisions">;
  readonly #seenServices = new Set<string | undefined>();

  constructor(cluster: Cluster, logger: Logger, onChange: (service: string) => void) {
    const common = { cluster, logger, onChange };
    const byLabel = ({ metadata }: KubeObject) => metadata.labels?.[KNATIVE.service];
    const byOwner = ({ metadata }: KubeObject) =>
      metadata.ownerReferences?.find(({ kind }) => kind === "Service")?.name;
    this.services = new WatchedCollection("services", {
      ...common,
      serviceOf: ({ metadata }) => metadata.name,
      onChange: (name) => {
        for (const { metadata } of this.services.ofService(name)) this.#seenServices.add(metadata.uid);
        onChange(name);
      },
    });
    this.revisions = new WatchedCollection("revisions", { ...common, serviceOf: byLabel });
    this.pods = new WatchedCollection("pods", { ...common, serviceOf: byLabel });
    this.history = new WatchedCollection("controllerrevisions", { ...common, serviceOf: byOwner });
  }

  async run(signal: AbortSignal): Promise<void> {
    await Promise.all(this.#collections().map(({ informer }) => informer.run(signal)));
  }

  isCurrent(service: string): boolean {
    return this.#collections().every((collection) => collection.isCurrent(service));
  }

  /** Newest first, without those of an earlier KService of the same name. */
  revisionsOf({ metadata: { name, uid } }: KService): Revision[] {
    return this.revisions
      .ofService(name)
      .filter((revision) => ownerUid(revision) === uid)
      .sort((a, b) => generationOf(b) - generationOf(a));
  }

  /** Without those that are terminating or retired. */
  podsOf(revision: Revision): Pod[] {
    return this.#undeletedPodsOf(revision).filter((pod) => !isRetired(pod));
  }

  retiredPodsOf(revision: Revision): Pod[] {
    return this.#undeletedPodsOf(revision).filter(isRetired);
  }

  /** True only for a KService that was there in this run. One that never was may be a state file that is missing. */
  wasDeleted(name: string, uid: string | undefined): boolean {
    return this.#seenServices.has(uid) && this.services.ofService(name)[0]?.metadata.uid !== uid;
  }

  #undeletedPodsOf({ metadata: { labels, uid } }: Revision): Pod[] {
    return this.pods
      .ofService(labels?.[KNATIVE.service] ?? "")
      .filter((pod) => ownerUid(pod) === uid && !pod.metadata.deletionTimestamp);
  }

  #collections() {
    return [this.services, this.revisions, this.pods, this.history];
  }
}

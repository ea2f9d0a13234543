import { KNATIVE, type KService, type KubeObject, objectKey, type Pod, type Revision } from "@flyte-apps/kube";
import { generationOf, isRetired, ownerUid } from "./manifests.ts";
import { type CollectionOptions, WatchedCollection } from "./watched-collection.ts";

/** What the reconciler knows of the cluster. KServices are given by their `objectKey`. */
export class WatchedObjects {
  readonly services: WatchedCollection<"services">;
  readonly revisions: WatchedCollection<"revisions">;
  readonly pods: WatchedCollection<"pods">;
  readonly history: WatchedCollection<"controllerrevisions">;
  readonly #seenServices = new Set<string | undefined>();
  /** The keys of the KServices that have each name. */
  readonly #keysByName = new Map<string, Set<string>>();

  constructor(common: Omit<CollectionOptions, "serviceOf">) {
    const byLabel = ({ metadata }: KubeObject) => metadata.labels?.[KNATIVE.service];
    const byOwner = ({ metadata }: KubeObject) =>
      metadata.ownerReferences?.find(({ kind }) => kind === "Service")?.name;
    this.services = new WatchedCollection("services", {
      ...common,
      serviceOf: ({ metadata }) => metadata.name,
      onChange: (key) => {
        this.#noteService(key);
        common.onChange(key);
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

  /** In any namespace, oldest first. There are two while an app moves. */
  servicesNamed(name: string): KService[] {
    const createdAt = ({ metadata }: KService) => Date.parse(metadata.creationTimestamp ?? "");
    return [...(this.#keysByName.get(name) ?? [])]
      .flatMap((key) => this.services.ofService(key))
      .sort((a, b) => createdAt(a) - createdAt(b));
  }

  /** Newest first, without those of an earlier KService of the same name. */
  revisionsOf({ metadata }: KService): Revision[] {
    return this.revisions
      .ofService(objectKey(metadata))
      .filter((revision) => ownerUid(revision) === metadata.uid)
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
  wasDeleted(key: string, uid: string | undefined): boolean {
    return this.#seenServices.has(uid) && this.services.ofService(key)[0]?.metadata.uid !== uid;
  }

  #noteService(key: string): void {
    const [service] = this.services.ofService(key);
    if (service) this.#seenServices.add(service.metadata.uid);
    const name = key.slice(key.indexOf("/") + 1);
    const keys = this.#keysByName.get(name) ?? new Set();
    if (service) keys.add(key);
    else keys.delete(key);
    if (keys.size > 0) this.#keysByName.set(name, keys);
    else this.#keysByName.delete(name);
  }

  #undeletedPodsOf({ metadata: { namespace, labels, uid } }: Revision): Pod[] {
    return this.pods
      .ofService(objectKey({ namespace, name: labels?.[KNATIVE.service] ?? "" }))
      .filter((pod) => ownerUid(pod) === uid && !pod.metadata.deletionTimestamp);
  }

  #collections() {
    return [this.services, this.revisions, this.pods, this.history];
  }
}

import { type KService, objectKey } from "@flyte-apps/kube";
import { LRUCache } from "lru-cache";

const MAX_LENGTH = 1024 * 1024;
/** Stands for all but the annotations, which hold the spec and so grow with the rest. */
const BASE_LENGTH = 2048;

/** Whole copies of the KServices that were last changed or read. The index's are too trimmed to write back. */
export class RecentServices {
  readonly #byKey = new LRUCache<string, KService>({
    maxSize: MAX_LENGTH,
    sizeCalculation: ({ metadata }) =>
      Object.values(metadata.annotations ?? {}).reduce((sum, text) => sum + text.length, BASE_LENGTH),
  });

  note(service: KService): void {
    if (!this.noOlderThan(service)) this.#byKey.set(objectKey(service.metadata), service);
  }

  noOlderThan({ metadata }: KService): KService | undefined {
    const kept = this.#byKey.get(objectKey(metadata));
    return kept && BigInt(kept.metadata.resourceVersion ?? 0) >= BigInt(metadata.resourceVersion ?? 0)
      ? kept
      : undefined;
  }
}

import { ALL_NAMESPACES, type ObjectMeta } from "@flyte-apps/kube";
import type { StoredObject } from "./kinds.ts";

export type ObjectName = Pick<ObjectMeta, "namespace" | "name">;

/** The objects of one kind. They are kept by namespace, so that work in one does not grow with the others. */
export class Collection {
  readonly #namespaces = new Map<string | undefined, Map<string, StoredObject>>();

  get({ namespace, name }: ObjectName): StoredObject | undefined {
    return this.#namespaces.get(namespace)?.get(name);
  }

  /** Those in one namespace, or in `ALL_NAMESPACES`. */
  in(namespace: string): StoredObject[] {
    const groups = namespace === ALL_NAMESPACES ? [...this.#namespaces.values()] : [this.#namespaces.get(namespace)];
    return groups.flatMap((objects) => [...(objects?.values() ?? [])]);
  }

  set(object: StoredObject): void {
    const { namespace, name } = object.metadata;
    this.#namespaces.set(namespace, (this.#namespaces.get(namespace) ?? new Map()).set(name, object));
  }

  delete({ namespace, name }: ObjectName): void {
    const objects = this.#namespaces.get(namespace);
    objects?.delete(name);
    if (objects?.size === 0) this.#namespaces.delete(namespace);
  }
}

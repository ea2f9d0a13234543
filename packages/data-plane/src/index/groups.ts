import type { KubeObject } from "@flyte-apps/kube";

const age = ({ metadata }: KubeObject) => `${metadata.creationTimestamp} ${metadata.name} ${metadata.namespace}`;

/** Objects by the name of what they belong to. Oldest first, whatever order a replica learned of them in. */
export class Groups<T extends KubeObject> {
  readonly #groups = new Map<string, T[]>();
  readonly #ownerOf: (object: T) => string | undefined;

  constructor(ownerOf: (object: T) => string | undefined) {
    this.#ownerOf = ownerOf;
  }

  of(owner: string): T[] {
    return this.#groups.get(owner) ?? [];
  }

  owners(): Iterable<string> {
    return this.#groups.keys();
  }

  add(object: T): void {
    const owner = this.#ownerOf(object);
    if (owner === undefined) return;
    const members = this.of(owner).concat(object);
    this.#groups.set(
      owner,
      members.sort((a, b) => (age(a) < age(b) ? -1 : 1)),
    );
  }

  remove(object: T): void {
    const owner = this.#ownerOf(object) ?? "";
    const others = this.of(owner).filter((member) => member !== object);
    if (others.length > 0) this.#groups.set(owner, others);
    else this.#groups.delete(owner);
  }
}

/** Which apps lay claim to which names. */
export class NameHolders {
  readonly #namesByKey = new Map<string, string[]>();
  readonly #keysByName = new Map<string, string[]>();

  of(name: string): string[] {
    return this.#keysByName.get(name) ?? [];
  }

  /** Replaces all the names of the app with this key. */
  set(key: string, names: string[]): void {
    for (const name of this.#namesByKey.get(key) ?? []) {
      const others = this.of(name).filter((holder) => holder !== key);
      if (others.length > 0) this.#keysByName.set(name, others);
      else this.#keysByName.delete(name);
    }
    const distinct = [...new Set(names)];
    for (const name of distinct) this.#keysByName.set(name, [...this.of(name), key]);
    if (distinct.length > 0) this.#namesByKey.set(key, distinct);
    else this.#namesByKey.delete(key);
  }
}

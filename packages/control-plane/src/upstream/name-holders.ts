/** Lists by key. Nearly all have one item, which is kept bare, as an array around it would take more than it does. */
class Lists {
  readonly #lists = new Map<string, string | string[]>();

  get(key: string): string[] {
    const list = this.#lists.get(key) ?? [];
    return typeof list === "string" ? [list] : list;
  }

  set(key: string, list: string[]): void {
    const [first] = list;
    if (first === undefined) this.#lists.delete(key);
    else this.#lists.set(key, list.length === 1 ? first : list);
  }
}

/** Which apps lay claim to which names. */
export class NameHolders {
  readonly #namesByKey = new Lists();
  readonly #keysByName = new Lists();

  of(name: string): string[] {
    return this.#keysByName.get(name);
  }

  /** Replaces all the names of the app with this key. */
  set(key: string, names: string[]): void {
    for (const name of this.#namesByKey.get(key)) {
      const others = this.of(name).filter((holder) => holder !== key);
      this.#keysByName.set(name, others);
    }
    const distinct = [...new Set(names)];
    for (const name of distinct) this.#keysByName.set(name, [...this.of(name), key]);
    this.#namesByKey.set(key, distinct);
  }
}

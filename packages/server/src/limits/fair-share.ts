/** Some of a `FairShare`, held for one caller. */
export interface Holding {
  /** Sets how much it holds. 0 gives all back. Growing can end other holdings, or this one. */
  resize(amount: number): void;
}

interface Account {
  amount: number;
  /** What ends each holding, in the order in which they began to hold anything. */
  evictions: Set<() => void>;
}

/**
 * A total that callers share. While there is room, one caller may use it all, so a server whose callers look alike
 * loses nothing. Past the total, whoever holds the most loses their oldest holding, which is likely one that has stalled.
 */
export class FairShare {
  readonly total: number;
  readonly #accounts = new Map<string, Account>();
  #used = 0;

  constructor(total: number) {
    this.total = total;
  }

  get used(): number {
    return this.#used;
  }

  /** Whether the caller can have `amount` more, if need be from someone who would still hold as much as they. */
  hasRoomFor(caller: string, amount: number): boolean {
    if (this.#used + amount <= this.total) return true;
    return (this.#accounts.get(caller)?.amount ?? 0) + amount <= (this.#largest()?.amount ?? 0) - amount;
  }

  /** An empty holding. Once `onEvicted` has been called, it stays empty. */
  open(caller: string, onEvicted: () => void): Holding {
    let held = 0;
    let isEvicted = false;
    const evict = () => {
      resize(0);
      isEvicted = true;
      onEvicted();
    };
    const resize = (amount: number) => {
      if (isEvicted || amount === held) return;
      const account = this.#accounts.get(caller) ?? { amount: 0, evictions: new Set() };
      account.amount += amount - held;
      this.#used += amount - held;
      held = amount;
      if (amount > 0) account.evictions.add(evict);
      else account.evictions.delete(evict);
      if (account.evictions.size > 0) this.#accounts.set(caller, account);
      else this.#accounts.delete(caller);
      while (held > 0 && this.#used > this.total) this.#largest()?.evictions.values().next().value?.();
    };
    return { resize };
  }

  #largest(): Account | undefined {
    let largest: Account | undefined;
    for (const account of this.#accounts.values()) if (account.amount > (largest?.amount ?? 0)) largest = account;
    return largest;
  }
}

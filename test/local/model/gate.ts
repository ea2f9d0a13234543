import { Notifier } from "@flyte-apps/shared";

/** Holds up whatever passes it, while the test says so. */
export class Gate {
  readonly #changed = new Notifier();
  #tickets = Number.POSITIVE_INFINITY;

  /** Lets this many more through. */
  allow(tickets = Number.POSITIVE_INFINITY): void {
    this.#tickets = tickets;
    this.#changed.notify();
  }

  async pass(signal?: AbortSignal): Promise<void> {
    await this.#changed.until(() => this.#tickets > 0 && this.#tickets-- > 0, 60_000, signal);
  }
}

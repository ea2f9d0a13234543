import { canaryMs } from "@flyte-apps/client";
import type { RolloutPolicy } from "@flyte-apps/shared/api";
import type { WaitFlags } from "../flags.ts";

/** The end of the wait for one app. All apps of a command count from the same `startedAt`. */
export class Deadline {
  readonly #passed = new AbortController();
  readonly signal = this.#passed.signal;
  readonly #flags: Partial<WaitFlags>;
  readonly #startedAt: number;
  #timer: NodeJS.Timeout | undefined;

  constructor(flags: Partial<WaitFlags>, startedAt: number) {
    this.#flags = flags;
    this.#startedAt = startedAt;
    this.#set(0);
  }

  /** The default timeout is time to get ready, so a canary's steps come on top of it. One that was typed is exact. */
  allowFor(policy: RolloutPolicy): void {
    if (!this.#flags.isTimeoutTyped) this.#set(canaryMs(policy));
  }

  #set(extraMs: number): void {
    const { timeout } = this.#flags;
    if (!timeout) return;
    clearTimeout(this.#timer);
    const leftMs = Math.max(0, this.#startedAt + timeout + extraMs - performance.now());
    this.#timer = setTimeout(() => this.#passed.abort(), leftMs).unref();
  }
}

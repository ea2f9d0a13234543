import type { KService } from "@flyte-apps/kube";
import { moveOf } from "../model/stored/move-state.ts";

/** Follows the apps, to say when those in the home namespace must be walled off from tenants. */
export class MoveProgress {
  readonly #home: string;
  /** Names of KServices. */
  readonly #moving = new Set<string>();
  readonly #settled = new Set<string>();

  constructor(home: string) {
    this.#home = home;
  }

  /** Takes all KServices of one name. */
  note(name: string, copies: KService[]): void {
    const isMoving = copies.some((copy) => (moveOf(copy)?.phase ?? "failed") !== "failed");
    const isSettled = !isMoving && copies.some(({ metadata }) => metadata.namespace !== this.#home);
    this.#moving[isMoving ? "add" : "delete"](name);
    this.#settled[isSettled ? "add" : "delete"](name);
  }

  /** A move under way is not cut short: old pods that call other apps directly serve until it ends. */
  get asksForWall(): boolean {
    return this.#settled.size > 0 && this.#moving.size === 0;
  }
}

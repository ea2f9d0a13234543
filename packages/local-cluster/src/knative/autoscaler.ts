import type { Scaling } from "./scaling.ts";

/** Turns one Revision's requests into a pod count: up at once, down when the idle time has passed. */
export class Autoscaler {
  scaling: Scaling;
  /** When a Revision that is still not ready is given up. All times are by `performance.now()`. */
  readonly deadline: number;
  /** Set once a pod was seen to listen on its declared port, which only one process can do. */
  usesFixedPort = false;
  readonly #onChange: () => void;
  readonly #neededUntil = new Map<number, number>();
  #inFlight = 0;
  #second = 0;
  #requestsThisSecond = 0;

  constructor(scaling: Scaling, onChange: () => void) {
    this.scaling = scaling;
    this.deadline = performance.now() + scaling.progressDeadlineMs;
    this.#onChange = onChange;
  }

  /** Counts a request until the returned function is called. */
  track(): () => void {
    const before = this.wanted();
    const second = Math.floor(performance.now() / 1000);
    this.#requestsThisSecond = second === this.#second ? this.#requestsThisSecond + 1 : 1;
    this.#second = second;
    this.#inFlight++;
    if (this.scaling.metric === "rps") this.holdForIdleTime(Math.ceil(this.#requestsThisSecond / this.scaling.target));
    if (this.wanted() > before) this.#onChange();
    return () => {
      this.holdForIdleTime(this.#busyPods());
      this.#inFlight--;
    };
  }

  /** Keeps at least this many pods until the idle time has passed. */
  holdForIdleTime(pods: number): void {
    this.#neededUntil.set(Math.min(pods, this.scaling.max), performance.now() + this.scaling.idleMs);
  }

  wanted(): number {
    for (const [pods, until] of this.#neededUntil) if (until <= performance.now()) this.#neededUntil.delete(pods);
    const pods = Math.max(this.scaling.min, this.#busyPods(), ...this.#neededUntil.keys());
    return Math.min(pods, this.usesFixedPort ? 1 : this.scaling.max);
  }

  /** The earliest time at which `wanted` can fall. */
  nextDrop(): number {
    const ifIdleFromNow = this.#inFlight > 0 ? performance.now() + this.scaling.idleMs : Infinity;
    return Math.min(ifIdleFromNow, ...this.#neededUntil.values());
  }

  #busyPods(): number {
    return this.scaling.metric === "rps"
      ? Math.min(this.#inFlight, 1)
      : Math.ceil(this.#inFlight / this.scaling.target);
  }
}

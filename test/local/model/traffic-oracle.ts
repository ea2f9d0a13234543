// How much traffic each piece of code may have, going by what its users did and were shown. It imports nothing, so a
// fault in the product cannot also be one here.

interface Trial {
  hold?: boolean;
  steps?: number[];
}

interface Code {
  trial: Trial;
  /** The most traffic that it may be given now, in percent. */
  limit: number;
  /** What it had when Knative last routed. */
  share: number;
  hasServed: boolean;
  /** Its requests fail, so no step of a canary may pass it. */
  isSick: boolean;
}

const firstLimit = ({ hold, steps }: Trial) => (hold ? 0 : (steps?.[0] ?? 100));

export class TrafficOracle {
  readonly #codes = new Map<string, Code>();

  #get(name: string): Code {
    const code = this.#codes.get(name);
    if (!code) throw new Error(`nobody has deployed the code ${name}`);
    return code;
  }

  /** New code, with the trial that its deploy named, or else the one that its answer told of. */
  deployed(name: string, trial: Trial, isSick: boolean): void {
    const limit = this.#hasAnyServed() ? firstLimit(trial) : 100;
    this.#codes.set(name, { trial, limit, share: 0, hasServed: false, isSick });
  }

  /** Known code is deployed again. With no trial named, it may have its own once more, and no more than that. */
  deployedAgain(name: string, named: Trial | undefined): void {
    const code = this.#get(name);
    code.trial = named ?? code.trial;
    if (code.limit < 100) code.limit = Math.max(named?.hold ? 0 : code.limit, firstLimit(code.trial));
  }

  promoted(name: string, skipsCanary: boolean): void {
    const code = this.#get(name);
    const { hold, steps } = code.trial;
    code.limit = hold && steps && !skipsCanary ? Math.max(code.limit, steps[0]) : 100;
  }

  /** A rollback that names no version may only go to code that has served. */
  rolledBackTo(name: string, isNamed: boolean): void {
    const code = this.#get(name);
    if (isNamed || code.hasServed || !this.#hasAnyServed()) Object.assign(code, { trial: {}, limit: 100 });
  }

  /** The users were shown that this code has failed or was aborted. */
  failed(name: string): void {
    const code = this.#get(name);
    if (!code.hasServed && this.#hasAnyServed()) code.limit = 0;
  }

  /** The time of a canary's step has passed, which allows one more step. */
  waited(): void {
    for (const code of this.#codes.values())
      if (code.limit > 0 && !code.isSick) code.limit = code.trial.steps?.find((step) => step > code.limit) ?? 100;
  }

  /** Knative has routed these shares. It needs a moment to take traffic away, so only a rise counts until `isSettled`. */
  routed(shares: Map<string, number>, isSettled = false): void {
    for (const [name, code] of this.#codes) {
      const share = shares.get(name) ?? 0;
      if (share > code.limit && (share > code.share || isSettled))
        throw new Error(`the code ${name} has ${share}% of the traffic, and may have ${code.limit}%`);
      code.share = share;
      if (share === 100) Object.assign(code, { hasServed: true, limit: 100 });
    }
  }

  #hasAnyServed(): boolean {
    return this.#codes.values().some(({ hasServed }) => hasServed);
  }
}

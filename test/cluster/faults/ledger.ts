import type { App } from "@flyte-apps/shared/api";

/** Each deploy writes its step's number into the app, so any answer tells which step it shows. */
export const stepOf = (app: App | undefined) => app && Number(app.spec?.profile?.shortDescription);

/** By app name, the step that a reader has reached. */
export type Reached = Map<string, number>;

/** Every app's writes in the order of their one writer, and the answers that contradict that order. */
export class Ledger {
  readonly violations: string[] = [];
  /** Whether the app exists after each step. Step 0 is the time before its first write. */
  readonly #exists: Map<string, boolean[]>;

  constructor(names: string[]) {
    this.#exists = new Map(names.map((name) => [name, [false]]));
  }

  get names(): string[] {
    return [...this.#exists.keys()];
  }

  /** Call it before sending the write. Returns the step's number. */
  begin(name: string, exists: boolean): number {
    return this.#exists.get(name).push(exists) - 1;
  }

  /** The last step, or undefined if that left no app. */
  latest(name: string): number | undefined {
    const steps = this.#exists.get(name);
    return steps.at(-1) ? steps.length - 1 : undefined;
  }

  /** The step at which the app that `step` changes or deletes was created. */
  birthBefore(name: string, step: number): number {
    return this.#exists.get(name).lastIndexOf(false, step - 1) + 1;
  }

  /** Returns the earliest step from `atLeast` on that explains an answer. */
  check(source: string, name: string, app: App | undefined, atLeast = 0): number {
    const steps = this.#exists.get(name);
    const step = stepOf(app) ?? steps.indexOf(false, atLeast);
    if (step >= atLeast && steps[step] === Boolean(app)) return step;
    this.violations.push(`${source} showed ${name} ${app ? `at step ${step}` : "missing"} after step ${atLeast}`);
    return atLeast;
  }
}

export function advance(reached: Reached, name: string, step: number): void {
  reached.set(name, Math.max(reached.get(name) ?? 0, step));
}

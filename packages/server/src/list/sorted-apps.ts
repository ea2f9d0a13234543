import type { AppRecord } from "../watch/app-record.ts";

/** What an app's place in any order depends on. */
export type SortValues = Pick<AppRecord, "key" | "name" | "createdAt" | "updatedAt">;
export type Order<Field = keyof SortValues> = { field: Field; ascending: boolean }[];
type StoredOrder = Order<keyof SortValues | "project">;

/** More than these are quicker to pick out of all apps than to merge. */
const MAX_MERGED = 2000;

function compare<T extends SortValues>(order: Order<keyof T>, a: T, b: T): number {
  for (const { field, ascending } of order) {
    if (a[field] !== b[field]) return a[field] < b[field] === ascending ? -1 : 1;
  }
  return 0;
}

/** The index of the first app that sorts after `point`. */
export function indexAfter<T extends SortValues>(apps: readonly T[], order: Order<keyof T>, point: T): number {
  return firstIndex(apps, (app) => compare(order, app, point) > 0);
}

/** `holds` must be true of every app after the first that it is true of. */
function firstIndex<T>(apps: readonly T[], holds: (app: T) => boolean): number {
  let [low, high] = [0, apps.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (holds(apps[middle] as T)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** Keeps each order that was ever asked for up to date, so a page costs no sort. Three keys allow few orders. */
export class SortedApps {
  readonly #apps: ReadonlyMap<string, AppRecord>;
  readonly #orders = new Map<string, { order: StoredOrder; apps: AppRecord[] }>();

  constructor(apps: ReadonlyMap<string, AppRecord>) {
    this.#apps = apps;
  }

  /** The order must end in `key`, so that no two apps tie. */
  in(order: StoredOrder): readonly AppRecord[] {
    const name = JSON.stringify(order);
    const sorted = this.#orders.get(name) ?? {
      order,
      apps: [...this.#apps.values()].sort((a, b) => compare(order, a, b)),
    };
    this.#orders.set(name, sorted);
    return sorted.apps;
  }

  /** Holds at least these projects' apps. Where those are few, they cost nothing more for all other projects' apps. */
  ofProjects(projects: string[], order: Order): readonly AppRecord[] {
    const apps = this.in([{ field: "project", ascending: true }, ...order]);
    const runs = projects.map((project) => {
      const start = firstIndex(apps, (app) => app.project >= project);
      return { start, end: firstIndex(apps, (app) => app.project > project) };
    });
    const [only] = runs;
    if (only && runs.length === 1) return apps.slice(only.start, only.end);
    if (runs.reduce((sum, { start, end }) => sum + end - start, 0) > MAX_MERGED) return this.in(order);
    return runs.flatMap(({ start, end }) => apps.slice(start, end)).sort((a, b) => compare(order, a, b));
  }

  replace(before: AppRecord | undefined, after: AppRecord | undefined): void {
    for (const { order, apps } of this.#orders.values()) {
      if (before && after && compare(order, before, after) === 0) {
        apps[indexAfter(apps, order, before) - 1] = after;
        continue;
      }
      if (before) apps.splice(indexAfter(apps, order, before) - 1, 1);
      if (after) apps.splice(indexAfter(apps, order, after), 0, after);
    }
  }
}

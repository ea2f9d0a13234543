import { readFileSync } from "node:fs";

export function percentile(values: number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * fraction))];
}

export const median = (values: number[]) => percentile(values, 0.5);

export function residentMegabytes(pid: number): number {
  return Math.round((Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024) / 1e6);
}

/** Runs the contestants in turn, round after round, so that a drift of the machine hits all alike. */
export async function medians(rounds: number, contestants: (() => Promise<number>)[]): Promise<number[]> {
  const results = contestants.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, run] of contestants.entries()) results[index].push(await run());
  }
  return results.map(median);
}

/** Prints a row of a Markdown table. */
export function report(measure: string, figure: string, target = "", met?: boolean): void {
  console.log(`| ${measure} | ${figure} | ${target}${met === undefined ? "" : met ? ": met" : ": MISSED"} |`);
}

import { readFileSync } from "node:fs";

export function percentile(values: number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * fraction))];
}

export const median = (values: number[]) => percentile(values, 0.5);

export function residentMegabytes(pid: number): number {
  return Math.round((Number(/VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024) / 1e6);
}

/** Measures two things in turn, round after round. The ratio is the rounds' median, so the machine's drift cancels. */
export async function compare(rounds: number, first: () => Promise<number>, second: () => Promise<number>) {
  const pairs = [];
  while (pairs.length < rounds) pairs.push([await first(), await second()]);
  return [([a, b]) => a / b, ([a]) => a, ([, b]) => b].map((pick) => median(pairs.map(pick)));
}

/** Prints a row of a Markdown table. */
export function report(measure: string, figure: string, target = "", met?: boolean): void {
  console.log(`| ${measure} | ${figure} | ${target}${met === undefined ? "" : met ? ": met" : ": MISSED"} |`);
}

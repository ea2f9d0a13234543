import { readFileSync } from "node:fs";

export function percentile(values: number[], fraction: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * fraction))];
}

export const median = (values: number[]) => percentile(values, 0.5);

/** One of the kernel's figures for a process, in bytes. */
export function memoryOf(pid: number, name: string): number {
  return Number(new RegExp(`${name}:\\s+(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) * 1024;
}

export const residentMegabytes = (pid: number) => Math.round(memoryOf(pid, "VmRSS") / 1e6);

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

export function reportRatio(measure: string, { ratio, figure }, atLeast?: number): void {
  report(measure, figure, atLeast && `at least ${atLeast}`, atLeast && ratio >= atLeast);
}

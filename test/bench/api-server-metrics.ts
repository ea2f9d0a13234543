import { execFile } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { ensureTools } from "../support/tools.ts";
import { median } from "./stats.ts";

export async function apiServerMetrics(kubeconfig: string): Promise<string> {
  const { kubectl } = await ensureTools();
  const flags = ["--kubeconfig", kubeconfig, "get", "--raw", "/metrics"];
  return (await promisify(execFile)(kubectl, flags, { maxBuffer: 2 ** 26 })).stdout;
}

/** Adds up the samples whose lines match every pattern. */
export function sumOf(metrics: string, ...patterns: RegExp[]): number {
  return metrics
    .split("\n")
    .filter((line) => patterns.every((pattern) => pattern.test(line)))
    .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
}

/** Anyone's. It is the median of a few readings, since a watch is closed for a moment whenever it is renewed. */
export async function openWatches(kubeconfig: string): Promise<number> {
  const readings: number[] = [];
  for (; readings.length < 5; await sleep(700)) {
    readings.push(sumOf(await apiServerMetrics(kubeconfig), /^apiserver_longrunning_requests.*verb="WATCH"/));
  }
  return median(readings);
}

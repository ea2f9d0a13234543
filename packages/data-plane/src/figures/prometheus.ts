import type { FigureSource, Figures, Windows } from "@flyte-apps/kube";
import { messageOf, quote } from "@flyte-apps/shared";
import { z } from "zod";
import type { Settings } from "../config.ts";

const TIMEOUT_MS = 5000;

const answerSchema = z.discriminatedUnion("status", [
  z.object({
    status: z.literal("success"),
    data: z.object({ result: z.array(z.object({ values: z.array(z.tuple([z.number(), z.string()])) })) }),
  }),
  z.object({ status: z.literal("error"), error: z.string() }),
]);

/** Figures from the operator's Prometheus, if one is set. */
export function prometheusSource({ prometheus, namespace }: Settings): FigureSource | undefined {
  const { url, headers, queries } = prometheus;
  if (!url) return undefined;
  const endpoint = new URL("api/v1/query_range", url.replace(/\/*$/, "/"));

  /** By time in milliseconds. NaN, which a quantile of no requests is, counts as no value. */
  async function run(name: keyof typeof queries, revision: string, windows: Windows): Promise<Map<number, number>> {
    const { windowMs, start, end, stepMs } = windows;
    const query = fillIn(queries[name], { namespace, revision, window: `${Math.max(1, Math.ceil(windowMs / 1000))}s` });
    const body = new URLSearchParams({
      query,
      start: `${start / 1000}`,
      end: `${end / 1000}`,
      step: `${stepMs / 1000}`,
    });
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const response = await fetch(endpoint, { method: "POST", headers, body, signal, redirect: "manual" }).catch(
      (error) => {
        throw new Error(`Prometheus cannot be reached (${error.cause?.code ?? messageOf(error)})`);
      },
    );
    const { data: answer } = answerSchema.safeParse(await response.json().catch(() => undefined));
    if (!answer) throw new Error(`Prometheus answered ${response.status} with no result`);
    if (answer.status === "error") throw new Error(`Prometheus refused the ${name} query: ${quote(answer.error)}`);
    const [series, second] = answer.data.result;
    if (second) throw new Error(`the ${name} query gives several series, and must sum them`);
    const points = series?.values.map(([time, value]) => [Math.round(time * 1000), Number(value)] as const);
    return new Map(points?.filter(([, value]) => Number.isFinite(value)));
  }

  return async (revision, windows) => {
    const [requests, errors, latency] = await Promise.all([
      run("requests", revision, windows),
      run("errors", revision, windows),
      run("latency", revision, windows),
    ]);
    const figures = new Map<number, Figures>();
    for (const [time, count] of requests) {
      const seconds = latency.get(time);
      // A counter of errors does not exist until the first.
      if (count > 0)
        figures.set(time, { requests: count, errors: errors.get(time) ?? 0, latencyMs: seconds && seconds * 1000 });
    }
    return figures;
  };
}

/** The values stand between double quotes, where PromQL reads JSON's escapes. */
export function fillIn(query: string, values: Record<"namespace" | "revision" | "window", string>): string {
  return query.replace(/\$(namespace|revision|window)\b/g, (_, name: keyof typeof values) =>
    JSON.stringify(values[name]).slice(1, -1),
  );
}

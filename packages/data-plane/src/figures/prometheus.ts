import type { FailureKind, FigureSource, Figures, Windows } from "@flyte-apps/kube";
import { messageOf, quote } from "@flyte-apps/shared";
import { z } from "zod";
import type { Settings } from "../config.ts";

const TIMEOUT_MS = 5000;

const seriesSchema = z.object({
  metric: z.record(z.string(), z.string()).default({}),
  values: z.array(z.tuple([z.number(), z.string()])),
});

type PrometheusSeries = z.output<typeof seriesSchema>;

const answerSchema = z.discriminatedUnion("status", [
  z.object({
    status: z.literal("success"),
    data: z.object({ result: z.array(seriesSchema) }),
    warnings: z.array(z.string()).default([]),
  }),
  z.object({ status: z.literal("error"), error: z.string() }),
]);

/** Figures from the operator's Prometheus, if one is set. */
export function prometheusSource({ prometheus, namespace: home }: Settings): FigureSource | undefined {
  const { url, headers, queries } = prometheus;
  if (!url) return undefined;
  const endpoint = new URL("api/v1/query_range", url.replace(/\/*$/, "/"));

  async function run(name: keyof typeof queries, revision: string, windows: Windows): Promise<PrometheusSeries[]> {
    const { namespace = home, windowMs, start, end, stepMs } = windows;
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
    // Thanos and Mimir answer with a warning when a store is down. The missing part could hold all the errors.
    const [warning] = answer.warnings;
    if (warning) throw new Error(`Prometheus gave only a partial answer to the ${name} query: ${quote(warning)}`);
    const { result } = answer.data;
    if (name !== "refusals" && result.length > 1)
      throw new Error(`the ${name} query gives several series, and must sum them`);
    return result;
  }

  return async (revision, windows) => {
    const single = async (name: keyof typeof queries) => valuesOf((await run(name, revision, windows))[0]);
    const [requests, errors, latency, overlong, refusals] = await Promise.all([
      single("requests"),
      single("errors"),
      single("latency"),
      single("overlong"),
      run("refusals", revision, windows),
    ]);
    const kinds = [
      ["overlong", overlong] as const,
      ...refusals.map((series) => [refusalKind(series), valuesOf(series)] as const),
    ];
    const figures = new Map<number, Figures>();
    for (const [time, count] of requests) {
      if (count <= 0) continue;
      const seconds = latency.get(time);
      const failures = kinds.map(([kind, values]) => [kind, values.get(time) ?? 0] as const);
      figures.set(time, {
        requests: count,
        // A counter of errors does not exist until the first.
        errors: errors.get(time) ?? 0,
        failures: Object.fromEntries(failures.filter(([, failed]) => failed > 0)),
        latencyMs: seconds && seconds * 1000,
      });
    }
    return figures;
  };
}

/** By time in milliseconds. NaN, which a quantile of no requests is, counts as no value. */
function valuesOf(series: PrometheusSeries | undefined): Map<number, number> {
  const points = series?.values.map(([time, value]) => [Math.round(time * 1000), Number(value)] as const);
  return new Map(points?.filter(([, value]) => Number.isFinite(value)));
}

function refusalKind({ metric }: PrometheusSeries): FailureKind {
  const [status = "", other] = Object.values(metric);
  if (other || !/^4\d\d$/.test(status))
    throw new Error("each series of the refusals query must have one label, which holds a status from 400 to 499");
  return `http ${Number(status)}`;
}

/** The values stand between double quotes, where PromQL reads JSON's escapes. */
export function fillIn(query: string, values: Record<"namespace" | "revision" | "window", string>): string {
  return query.replace(/\$(namespace|revision|window)\b/g, (_, name: keyof typeof values) =>
    JSON.stringify(values[name]).slice(1, -1),
  );
}

import { json } from "node:stream/consumers";
import { serveOnLoopback } from "./loopback.ts";

/** The JSON lines in a server's output so far. */
export function logLines(server: { output(): string }) {
  const whole = server.output().split("\n").slice(0, -1);
  return whole.filter((line) => line.startsWith("{")).map((line) => JSON.parse(line));
}

/** Our own metrics, by series without the prefix, such as `cache_lookups_total{result="hit"}`. */
export async function scrape(url: string): Promise<Record<string, number>> {
  const text = await (await fetch(`${url}/metrics`)).text();
  const samples = text.matchAll(/^flyte_apps_(.+) (\S+)$/gm);
  return Object.fromEntries(Array.from(samples, ([, series, value]) => [series, Number(value)]));
}

export const CACHE_HITS = 'cache_lookups_total{result="hit"}';

export function callCount(plane: string, method: string, code: string): string {
  return `rpc_duration_seconds_count{plane="${plane}",method="${method}",code="${code}"}`;
}

/** A trace that a test starts, by sending `headers` with a call. */
export function newTrace() {
  const traceId = crypto.randomUUID().replaceAll("-", "");
  const spanId = traceId.slice(16);
  return { traceId, spanId, headers: { traceparent: `00-${traceId}-${spanId}-01` } };
}

/** An OTLP collector. A server that is launched with its `env` exports to it. */
export async function startCollector() {
  const spans = [] as ReturnType<typeof JSON.parse>[];
  const exports: object[] = [];
  const { url, close } = await serveOnLoopback(async (request, response) => {
    const body = (await json(request)) as ReturnType<typeof JSON.parse>;
    exports.push({ path: request.url, body });
    for (const { resource, scopeSpans } of body.resourceSpans ?? []) {
      const service = resource.attributes.find(({ key }) => key === "service.name").value.stringValue;
      for (const scope of scopeSpans) spans.push(...scope.spans.map((span) => ({ ...span, service })));
    }
    response.writeHead(200, { "content-type": "application/json" }).end("{}");
  });
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: url,
    OTEL_EXPORTER_OTLP_PROTOCOL: "http/json",
    OTEL_BSP_SCHEDULE_DELAY: "100",
  };
  return { env, exports, close, spansOf: ({ traceId }) => spans.filter((span) => span.traceId === traceId) };
}

import { setTimeout as sleep } from "node:timers/promises";
import {
  type Attributes,
  context,
  INVALID_SPAN_CONTEXT,
  propagation,
  type Span,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { createLogger } from "./logger.ts";

/** The exporter would keep trying a dead collector for 10 s, which shutdown cannot spare. */
const FLUSH_TIMEOUT_MS = 3000;

const tracer = trace.getTracer("flyte-apps");
let started = false;

/** Loads the OpenTelemetry SDK, but only if an OTEL_* variable asks for traces. Returns what flushes them. */
export async function startTracing(serviceName: string): Promise<() => Promise<void>> {
  const { env } = process;
  const wanted = env.OTEL_TRACES_EXPORTER || env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  if (!wanted || env.OTEL_TRACES_EXPORTER === "none") return async () => {};
  const { NodeSDK } = await import("@opentelemetry/sdk-node");
  // The SDK reads both variables itself, but a name that we pass would override them.
  const isNamed = env.OTEL_SERVICE_NAME || /(^|,)\s*service\.name\s*=/.test(env.OTEL_RESOURCE_ATTRIBUTES ?? "");
  const sdk = new NodeSDK({
    serviceName: isNamed ? undefined : serviceName,
    // Metrics are scraped and logs go to standard output. The SDK would otherwise export both.
    metricReaders: [],
    logRecordProcessors: [],
  });
  sdk.start();
  started = true;
  return async () => {
    const flushed = sdk.shutdown().then(
      () => true,
      () => false,
    );
    if (!(await Promise.race([flushed, sleep(FLUSH_TIMEOUT_MS, false, { ref: false })])))
      createLogger("warn").warn("cannot export the last traces");
  };
}

export function isTracing(): boolean {
  return started;
}

export function startServerSpan(name: string, header: (name: string) => string | undefined): Span {
  const parent = propagation.extract(context.active(), undefined, { get: (_, key) => header(key), keys: () => [] });
  const [service, method] = name.split("/");
  const attributes = { "rpc.system": "connect_rpc", "rpc.service": service, "rpc.method": method };
  return tracer.startSpan(name, { kind: SpanKind.SERVER, attributes }, parent);
}

/** Records only within a call. Watches and other background work would drown the traces that matter. */
export function startClientSpan(name: string, attributes: Attributes): Span {
  if (!trace.getActiveSpan()) return trace.wrapSpanContext(INVALID_SPAN_CONTEXT);
  return tracer.startSpan(name, { kind: SpanKind.CLIENT, attributes });
}

export function within<T>(span: Span, work: () => T): T {
  return context.with(trace.setSpan(context.active(), span), work);
}

/** Passes the active span on to whoever receives these headers. */
export function injectTrace(setHeader: (name: string, value: string) => void): void {
  propagation.inject(context.active(), undefined, { set: (_, name, value) => setHeader(name, value) });
}

/** Takes a code, never a message: messages can quote a spec. */
export function endSpan(span: Span, errorCode?: string): void {
  if (errorCode) span.setAttribute("error.type", errorCode).setStatus({ code: SpanStatusCode.ERROR });
  span.end();
}

import type { DescMethod } from "@bufbuild/protobuf";
import { Code, ConnectError, type ContextValues, createContextKey, type Interceptor } from "@connectrpc/connect";
import { codeToString } from "@connectrpc/connect/protocol-connect";
import { INTERNAL_HEADER, INTERNAL_PREFIX } from "../internal-call.ts";
import { backlogKey } from "../limits/buffers.ts";
import type { ServerContext } from "../server-context.ts";
import { endSpan, isTracing, startServerSpan, within } from "../telemetry/tracing.ts";

interface Served {
  plane: string;
  prefix?: string;
}

/** For `authenticate` to say whose share of the server's limits a call counts against. */
export const callerNameKey = createContextKey("");
/** Ends a call that came over a socket. */
export const endKey = createContextKey<AbortController | undefined>(undefined);

const STREAM_IS_OVER = new ConnectError("the stream is over", Code.Canceled);

export function rpcName(method: DescMethod): string {
  return `${method.parent.typeName}/${method.name}`;
}

/** The code that a caller sees for what a handler threw. */
export function codeName(error: unknown): string {
  return codeToString(error instanceof ConnectError ? error.code : Code.Internal);
}

/** Calls from nobody in particular share by method, so that none of them can crowd out a probe or a feed. */
export function callerNameOf({ prefix }: Served, method: DescMethod, header: Headers, values: ContextValues): string {
  const name = prefix === INTERNAL_PREFIX ? header.get(INTERNAL_HEADER.subject) : values.get(callerNameKey);
  return name || `/${method.name}`;
}

/** Traces and times each call, hides our own bugs' detail from callers, and ties streams to the server's limits. */
export function observeCalls(served: Served, { logger, metrics, streams, buffers }: ServerContext): Interceptor {
  const { plane } = served;

  function observe(method: DescMethod, header: Headers) {
    const span = isTracing() ? spanFor(method, header) : undefined;
    const started = performance.now();
    let code = "ok";
    const inSpan = <T>(work: () => T) => (span ? within(span, work) : work());
    return {
      inSpan,
      finish() {
        metrics.rpcSeconds.observe({ plane, method: method.name, code }, (performance.now() - started) / 1000);
        if (span) endSpan(span, code === "ok" ? undefined : code);
      },
      explain(thrown: unknown, signal: AbortSignal): ConnectError {
        const error = signal.aborted ? ConnectError.from(signal.reason, Code.Canceled) : thrown;
        code = codeName(error);
        if (error instanceof ConnectError) return error;
        const stack = (error as Error)?.stack;
        inSpan(() => logger.error({ plane, method: method.name, stack }, "a call failed on a bug"));
        return new ConnectError("internal error; the server's log has the detail", Code.Internal);
      },
    };
  }

  async function* relay<T>(messages: AsyncIterable<T>, stream: AbortController, call: ReturnType<typeof observe>) {
    const iterator = messages[Symbol.asyncIterator]();
    try {
      for (;;) {
        const step = await call.inSpan(() => iterator.next());
        // A handler that returns on abort would look like a stream that ended well.
        stream.signal.throwIfAborted();
        if (step.done) return;
        yield step.value;
      }
    } catch (error) {
      throw call.explain(error, stream.signal);
    } finally {
      stream.abort(STREAM_IS_OVER);
      call.finish();
      await iterator.return?.();
    }
  }

  function admit(stream: AbortController, method: DescMethod, header: Headers, values: ContextValues): void {
    const caller = callerNameOf(served, method, header, values);
    streams.admit(stream, { plane, method, caller });
    const backlog = buffers.open(caller, (reason) => stream.abort(reason));
    stream.signal.addEventListener("abort", () => backlog.resize(0));
    values.set(backlogKey, { resize: (bytes) => backlog.resize(stream.signal.aborted ? 0 : bytes) });
  }

  return (next) => async (request) => {
    const { method, header, contextValues: values, signal } = request;
    const call = observe(method, header);
    const stream = request.stream ? (values.get(endKey) ?? controllerAfter(signal)) : undefined;
    try {
      if (stream) admit(stream, method, header, values);
      const response = await call.inSpan(() => next(stream ? { ...request, signal: stream.signal } : request));
      if (response.stream && stream) return { ...response, message: relay(response.message, stream, call) };
      call.finish();
      return response;
    } catch (thrown) {
      const error = call.explain(thrown, signal);
      stream?.abort(error);
      call.finish();
      throw error;
    }
  };
}

/** A function of its own, so that the closures of a long call do not keep its headers. */
function spanFor(method: DescMethod, header: Headers) {
  return startServerSpan(rpcName(method), (name) => header.get(name) ?? undefined);
}

function controllerAfter(signal: AbortSignal): AbortController {
  const controller = new AbortController();
  if (signal.aborted) controller.abort(signal.reason);
  signal.addEventListener("abort", () => controller.abort(signal.reason));
  return controller;
}

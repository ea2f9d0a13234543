import type { DescMethod } from "@bufbuild/protobuf";
import { Code, ConnectError, type Interceptor } from "@connectrpc/connect";
import { codeToString } from "@connectrpc/connect/protocol-connect";
import type { ServerContext } from "../server-context.ts";
import { endSpan, startServerSpan, within } from "../telemetry/tracing.ts";

export function rpcName(method: DescMethod): string {
  return `${method.parent.typeName}/${method.name}`;
}

/** The code that a caller sees for what a handler threw. */
export function codeName(error: unknown): string {
  return codeToString(error instanceof ConnectError ? error.code : Code.Internal);
}

/** Traces and times each call, hides our own bugs' detail from callers, and ties streams to the server's life. */
export function observeCalls(plane: string, { logger, metrics, streams }: ServerContext): Interceptor {
  return (next) => async (request) => {
    const method = request.method.name;
    const span = startServerSpan(rpcName(request.method), (name) => request.header.get(name) ?? undefined);
    const stopTimer = metrics.rpcSeconds.startTimer();
    let code = "ok";
    const finish = () => {
      stopTimer({ plane, method, code });
      endSpan(span, code === "ok" ? undefined : code);
    };
    const explain = (thrown: unknown, signal: AbortSignal): ConnectError => {
      const error = signal.aborted ? ConnectError.from(signal.reason, Code.Canceled) : thrown;
      code = codeName(error);
      if (error instanceof ConnectError) return error;
      within(span, () => logger.error({ plane, method, stack: (error as Error)?.stack }, "a call failed on a bug"));
      return new ConnectError("internal error; the server's log has the detail", Code.Internal);
    };

    async function* relay<T>(messages: AsyncIterable<T>, stream: AbortController): AsyncGenerator<T> {
      const iterator = messages[Symbol.asyncIterator]();
      try {
        for (;;) {
          const step = await within(span, () => iterator.next());
          // A handler that returns on abort would look like a stream that ended well.
          stream.signal.throwIfAborted();
          if (step.done) return;
          yield step.value;
        }
      } catch (error) {
        throw explain(error, stream.signal);
      } finally {
        stream.abort();
        finish();
        await iterator.return?.();
      }
    }

    let stream: AbortController | undefined;
    try {
      if (request.stream) stream = streams.admit(request.signal);
      const response = await within(span, () => next(stream ? { ...request, signal: stream.signal } : request));
      if (response.stream && stream) return { ...response, message: relay(response.message, stream) };
      finish();
      return response;
    } catch (thrown) {
      const error = explain(thrown, request.signal);
      stream?.abort();
      finish();
      throw error;
    }
  };
}

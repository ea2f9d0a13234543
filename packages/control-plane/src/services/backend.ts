import type { DescMessage, DescMethodUnary, MessageShape } from "@bufbuild/protobuf";
import type { HandlerContext } from "@connectrpc/connect";
import { type AppName, appKey } from "@flyte-apps/shared";
import { callerOf } from "../access/caller.ts";
import type { Issuer } from "../access/issuer.ts";
import type { AppReader } from "../cache/app-reader.ts";
import type { Feed } from "../upstream/feed.ts";
import type { Upstream } from "../upstream/upstream.ts";

/** What the handlers work with. The policy has admitted a call before any of them sees it. */
export interface Backend {
  upstream: Upstream;
  reader: AppReader;
  feed: Feed;
  issuer?: Issuer;
}

/** A handler that passes its call to the data plane, for a method that neither shows nor changes an app. */
export function forward<I extends DescMessage, O extends DescMessage>(
  { upstream }: Backend,
  method: DescMethodUnary<I, O>,
  { repeatable = false } = {},
) {
  return (request: MessageShape<I>, context: HandlerContext) =>
    upstream.call(method, request, { caller: callerOf(context), signal: context.signal, repeatable });
}

/** The same for a read of apps that passes the cache by. */
export function forwardRead<I extends DescMessage, O extends DescMessage>(
  backend: Backend,
  method: DescMethodUnary<I, O>,
) {
  const call = forward(backend, method);
  return (request: MessageShape<I>, context: HandlerContext) =>
    backend.reader.uncached(call(request, context), context.signal);
}

/** The same for a write to one app. */
export function forwardWrite<I extends DescMessage, O extends DescMessage>(
  backend: Backend,
  method: DescMethodUnary<I, O>,
  idOf: (request: MessageShape<I>) => AppName | undefined,
  options?: { repeatable: boolean },
) {
  const call = forward(backend, method, options);
  return (request: MessageShape<I>, context: HandlerContext) =>
    // A write that failed may have happened all the same.
    call(request, context).finally(() => {
      const id = idOf(request);
      if (id) backend.reader.onChange(appKey(id));
    });
}

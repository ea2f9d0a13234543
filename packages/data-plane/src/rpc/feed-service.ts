import { create } from "@bufbuild/protobuf";
import type { ServiceImpl } from "@connectrpc/connect";
import { formatPosition } from "@flyte-apps/server";
import {
  FeedEntrySchema,
  type FeedService,
  FollowResponseSchema,
} from "@flyte-apps/shared/gen/flyteapps/internal/v1/feed_pb";
import { type Backend, catchUp } from "./call-context.ts";

const HEARTBEAT_MS = 1000;
const MAX_MESSAGE_BYTES = 128 * 1024;

export function feedService(backend: Backend): ServiceImpl<typeof FeedService> {
  const { view, mirror } = backend.index;
  return {
    async *follow(_, context) {
      await catchUp(backend, context);
      const queue = mirror.subscribe({}, context.signal);
      while (!context.signal.aborted) {
        if (view.problem) throw view.problem;
        const message = create(FollowResponseSchema);
        for (let bytes = 0; bytes < MAX_MESSAGE_BYTES; ) {
          const { before, after } = queue.take() ?? {};
          const record = after ?? before;
          if (!record) break;
          const { project, domain, name, uid } = record;
          message.entries.push(
            create(FeedEntrySchema, { project, domain, name, uid, app: after?.bytes, route: after?.route }),
          );
          bytes += record.bytes.length;
        }
        if (queue.isEmpty) message.position = formatPosition(view.position);
        yield message;
        if (message.position === formatPosition(view.position)) await view.progress.next(context.signal, HEARTBEAT_MS);
      }
    },
  };
}

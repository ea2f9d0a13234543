import { create, fromBinary } from "@bufbuild/protobuf";
import { BinaryWriter, WireType } from "@bufbuild/protobuf/wire";
import type { HandlerContext } from "@connectrpc/connect";
import { checkId, DECODE_OPTIONS, invalid } from "@flyte-apps/shared";
import { type WatchRequest, type WatchResponse, WatchResponseSchema } from "@flyte-apps/shared/api";
import type { AppMirror, WatchScope } from "./app-mirror.ts";
import type { AppChange, AppRecord } from "./app-record.ts";
import type { ChangeQueue } from "./change-queue.ts";
import { nextTurn } from "./turns.ts";

/** A Watch with this request header gets an empty message after its snapshot, and whenever it has been quiet. */
export const HEARTBEAT_HEADER = "Flyte-Apps-Heartbeat";

const HEARTBEAT_MS = 3000;
const SNAPSHOT_EVENTS_PER_TURN = 32;
const { createEvent, updateEvent, deleteEvent } = WatchResponseSchema.field;

export function watchScope({ target }: WatchRequest): WatchScope {
  if (target.case === "appId") return { app: checkId(target.value, "app_id") };
  if (target.case !== "project") return {};
  const { name, domain } = target.value;
  if (name === "") throw invalid("project.name", "is required");
  return { includes: (app) => app.project === name && (domain === "" || app.domain === domain) };
}

/** A heartbeat vouches for the mirror, so `checkMirror` runs before each, and throws if that is no longer current. */
export async function* serveWatch(
  mirror: AppMirror,
  scope: WatchScope,
  { signal, requestHeader }: Pick<HandlerContext, "signal" | "requestHeader">,
  checkMirror?: () => Promise<void>,
): AsyncGenerator<WatchResponse> {
  const toEvent = /json/i.test(requestHeader.get("content-type") ?? "") ? decodedEvent : encodedEvent;
  const queue = mirror.subscribe(scope, signal);
  const wantsHeartbeats = requestHeader.has(HEARTBEAT_HEADER);
  let isHeartbeatDue = wantsHeartbeats;
  for (let sent = 0; !signal.aborted; sent++) {
    if (isHeartbeatDue && !queue.inSnapshot) {
      await checkMirror?.();
      yield create(WatchResponseSchema);
      isHeartbeatDue = false;
      continue;
    }
    if (queue.isEmpty) isHeartbeatDue = await staysEmpty(queue, wantsHeartbeats ? HEARTBEAT_MS : undefined);
    const { inSnapshot } = queue;
    if (!inSnapshot || sent % SNAPSHOT_EVENTS_PER_TURN === 0) await nextTurn();
    const change = queue.take();
    if (!change) continue;
    for (const [field, ...apps] of eventsFor(change)) yield toEvent(field, apps);
    // Flyte's SDK waits on update events only, and would never see a state reached before it began to watch.
    if (inSnapshot && scope.app && change.after) yield toEvent(updateEvent.number, [change.after, change.after]);
  }
}

/** Waits for the next change or the watcher's leaving, and resolves to true if the timeout comes first. */
function staysEmpty(queue: ChangeQueue, timeoutMs: number | undefined): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = timeoutMs && setTimeout(resolve, timeoutMs, true);
    queue.onPush = () => {
      clearTimeout(timer);
      resolve(false);
    };
  });
}

function* eventsFor({ before, after }: AppChange): Generator<[field: number, ...apps: AppRecord[]]> {
  if (before && after?.uid === before.uid) {
    yield [updateEvent.number, after, before];
    return;
  }
  if (before) yield [deleteEvent.number, before];
  if (after) yield [createEvent.number, after];
}

/** Every event's fields are apps, numbered from 1. */
function writeEvent(writer: BinaryWriter, apps: AppRecord[]): Uint8Array {
  writer.fork();
  for (const [index, { bytes }] of apps.entries()) writer.tag(index + 1, WireType.LengthDelimited).bytes(bytes);
  return writer.join().finish();
}

/** protobuf-es copies unknown fields out as they are, so a binary stream needs no app encoded again. */
function encodedEvent(field: number, apps: AppRecord[]): WatchResponse {
  const data = writeEvent(new BinaryWriter(), apps);
  return Object.assign(create(WatchResponseSchema), {
    $unknown: [{ no: field, wireType: WireType.LengthDelimited, data }],
  });
}

function decodedEvent(field: number, apps: AppRecord[]): WatchResponse {
  const bytes = writeEvent(new BinaryWriter().tag(field, WireType.LengthDelimited), apps);
  return fromBinary(WatchResponseSchema, bytes, DECODE_OPTIONS);
}

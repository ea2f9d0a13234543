import { Code, ConnectError } from "@connectrpc/connect";
import type { Cluster, Pod } from "@flyte-apps/kube";
import { decodeApp, type Holding } from "@flyte-apps/server";
import { appKey, quote } from "@flyte-apps/shared";
import type { Identifier } from "@flyte-apps/shared/api";
import type { AppIndex } from "../index/app-index.ts";
import { appUid, isStopped } from "../model/stored/stored-app.ts";
import { primaryContainerName } from "../model/translate/payload.ts";
import { LineBatcher, type LogsMessage } from "./line-batcher.ts";
import { LogSession } from "./log-session.ts";

/** Long enough for lines that replicas wrote at the same moment to be sorted together. */
const GATHER_MS = 50;

export function noSuchReplica(id: Identifier, replica: string): ConnectError {
  return new ConnectError(`the app ${appKey(id)} has no replica ${quote(replica)}`, Code.NotFound);
}

/** Ends when no more lines can come: the app is deleted, or stopped with no pod left, or the one replica is gone. */
export async function* tailLogs(
  cluster: Cluster,
  index: AppIndex,
  { id, replica }: { id: Identifier; replica?: string },
  signal: AbortSignal,
  held: Holding,
): AsyncGenerator<LogsMessage> {
  const { uid, bytes } = index.get(id);
  const { metadata, spec } = decodeApp(bytes);
  const name = index.workload(id)?.service.metadata.name ?? "";
  const appId = metadata?.id ?? id;
  const look = () => {
    const workload = index.workload(id);
    if (!workload || appUid(workload.service) !== uid) return { pods: [], mayGrow: false };
    const pods = workload.pods.filter((pod) => (replica ?? pod.metadata.name) === pod.metadata.name);
    return { pods, mayGrow: replica === undefined && !isStopped(workload.service.metadata) };
  };
  const namesOf = (pods: Pod[]) => pods.map((pod) => pod.metadata.name);
  const replicaList = (pods: Pod[]): LogsMessage => ({
    resp: { case: "replicas", value: { replicas: namesOf(pods).map((name) => ({ appId, name })) } },
  });

  let announced = look().pods;
  if (announced.length === 0) {
    throw replica === undefined
      ? new ConnectError(`the app ${appKey(id)} has no replicas`, Code.NotFound)
      : noSuchReplica(id, replica);
  }
  const session = new LogSession(cluster, primaryContainerName(spec), signal, held);
  const batcher = new LineBatcher(appId);
  yield replicaList(announced);
  yield* batcher.batches(await session.backlog(announced));
  session.markSent();
  // An empty batch ends the backlog, for clients that do not want to follow.
  yield { resp: { case: "batches", value: {} } };

  const onChange = (changed: string) => {
    if (changed !== name) return;
    session.follow(look().pods);
    session.activity.notify();
  };
  signal.throwIfAborted();
  index.changes.on("change", onChange);
  signal.addEventListener("abort", () => index.changes.off("change", onChange));
  onChange(name);
  while (!signal.aborted) {
    const { pods, mayGrow } = look();
    if (namesOf(pods).join() !== namesOf(announced).join()) {
      announced = pods;
      yield replicaList(pods);
    } else if (session.hasLines) {
      await session.activity.until(() => session.isFull, GATHER_MS, signal);
      yield* batcher.batches(session.take());
      session.markSent();
    } else if (mayGrow || session.isReading) {
      await session.activity.next(signal);
    } else {
      return;
    }
  }
}

import type { HandlerContext } from "@connectrpc/connect";
import { type AppName, INTERNAL_HEADER, parsePosition } from "@flyte-apps/shared";
import type { App } from "@flyte-apps/shared/api";
import { type AppIndex, unreadable } from "../app-index/app-index.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Settings } from "../settings.ts";
import { readApp } from "../status/read-app.ts";
import { readContent, UnreadableApp } from "../translate/stored-app.ts";
import type { AppWriter } from "../write/app-writer.ts";
import type { History } from "../write/history.ts";
import type { Intent } from "../write/intent.ts";

/** What the handlers work with. */
export interface Backend {
  cluster: Cluster;
  index: AppIndex;
  writer: AppWriter;
  history: History;
  settings: Settings;
}

export function actorOf({ requestHeader }: HandlerContext): string {
  return decodeURIComponent(requestHeader.get(INTERNAL_HEADER.subject) ?? "");
}

export function allowedProjects({ requestHeader }: HandlerContext): Set<string> | undefined {
  const projects = requestHeader.get(INTERNAL_HEADER.projects);
  return projects === null ? undefined : new Set(projects.split(",").map(decodeURIComponent));
}

/** Waits until this replica shows nothing older than what the control plane has seen through any replica. */
export function catchUp({ index }: Backend, { requestHeader, signal }: HandlerContext): Promise<void> {
  return index.view.catchUp(parsePosition(requestHeader.get(INTERNAL_HEADER.position)), signal);
}

/** Writes, and answers with the stored app and its status. */
export async function write(
  { writer, index, settings }: Backend,
  intent: Intent,
  { signal }: HandlerContext,
): Promise<{ app: App }> {
  return explainingDamage(intent.id, async () => {
    const service = await writer.apply(intent, { signal });
    return { app: readApp(readContent(intent.id, service.metadata), index.view.workload(service), settings) };
  });
}

export function explainingDamage<T>(id: AppName, work: () => Promise<T>): Promise<T> {
  return work().catch((error) =>
    Promise.reject(error instanceof UnreadableApp ? unreadable(id, error.message) : error),
  );
}

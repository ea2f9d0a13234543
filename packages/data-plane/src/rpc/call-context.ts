import type { HandlerContext } from "@connectrpc/connect";
import type { Cluster } from "@flyte-apps/kube";
import { INTERNAL_HEADER, parsePosition } from "@flyte-apps/server";
import type { App } from "@flyte-apps/shared/api";
import type { Settings } from "../config.ts";
import type { AppIndex } from "../index/app-index.ts";
import { unreadable } from "../model/app-errors.ts";
import type { Intent } from "../model/decide/intent.ts";
import { readApp } from "../model/status/read-app.ts";
import { readContent, UnreadableApp } from "../model/stored/stored-app.ts";
import type { AppWriter } from "../write/app-writer.ts";
import type { History } from "../write/history.ts";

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
  try {
    const service = await writer.apply(intent, { signal });
    return { app: readApp(readContent(intent.id, service.metadata), index.view.workload(service), settings) };
  } catch (error) {
    throw error instanceof UnreadableApp ? unreadable(intent.id, error.message) : error;
  }
}

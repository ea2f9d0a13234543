import type { Cluster, KService, Resource, Resources } from "@flyte-apps/kube";
import type { Logger } from "@flyte-apps/server";
import { Backoff, messageOf } from "@flyte-apps/shared";
import { labelHistory } from "./history-labels.ts";
import { withRolloutMigrated } from "./rollouts.ts";
import { makeStopsIdle } from "./scaled-stops.ts";

// Only this folder knows what earlier releases, and Flyte's Go service, have stored.

const RETRY = { firstMs: 100, maxMs: 30_000, jitter: true };

/** Rewrites the objects that need it, once at each start. Several replicas can do so at the same time. */
export async function migrateStored(cluster: Cluster, logger: Logger, signal: AbortSignal): Promise<void> {
  const run = async (migration: typeof labelHistory) => {
    for (const backoff = new Backoff(RETRY); !signal.aborted; await backoff.wait(signal)) {
      try {
        return await migration(cluster, signal);
      } catch (error) {
        if (!signal.aborted) logger.warn({ error: messageOf(error) }, "cannot migrate stored objects; trying again");
      }
    }
  };
  await Promise.all([labelHistory, makeStopsIdle].map(run));
}

/** The cluster, with every KService that it gives converted to today's form. */
export function migratingReads(cluster: Cluster): Cluster {
  const migrated = <R extends Resource>(resource: R, object: Resources[R]) =>
    resource === "services" ? (withRolloutMigrated(object as KService) as Resources[R]) : object;
  return {
    namespace: cluster.namespace,
    in: (namespace) => migratingReads(cluster.in(namespace)),
    async list(resource, ...rest) {
      const page = await cluster.list(resource, ...rest);
      return { ...page, items: page.items.map((object) => migrated(resource, object)) };
    },
    async *watch(resource, ...rest) {
      for await (const event of cluster.watch(resource, ...rest))
        yield event.type === "BOOKMARK" ? event : { ...event, object: migrated(resource, event.object) };
    },
    async get(resource, ...rest) {
      const object = await cluster.get(resource, ...rest);
      return object && migrated(resource, object);
    },
    patch: async (resource, ...rest) => migrated(resource, await cluster.patch(resource, ...rest)),
    create: (...call) => cluster.create(...call),
    update: (...call) => cluster.update(...call),
    updateStatus: (...call) => cluster.updateStatus(...call),
    delete: (...call) => cluster.delete(...call),
    logs: (...call) => cluster.logs(...call),
  };
}

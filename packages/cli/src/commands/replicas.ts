import { toJson } from "@bufbuild/protobuf";
import type { Api } from "@flyte-apps/client";
import { appKey, ReplicaSchema } from "@flyte-apps/shared/api";
import { resolveId } from "./find-apps.ts";
import type { ClientFlags } from "./flags.ts";
import { isData, printData } from "./output.ts";
import { heading, printTable } from "./table.ts";
import { note } from "./terminal.ts";

export async function replicas(api: Api, flags: ClientFlags & { delete?: string }, name: string): Promise<void> {
  const appId = await resolveId(api, flags, name);
  if (flags.delete !== undefined) {
    await api.admin.deleteReplica({ replicaId: { appId, name: flags.delete } });
    return note(`Deleted the replica ${flags.delete}.`);
  }
  const { replicas } = await api.admin.listReplicas({ appId });
  if (isData(flags.output)) {
    const json = replicas.map((replica) => toJson(ReplicaSchema, replica));
    return printData(flags.output, json);
  }
  if (replicas.length === 0) return note(`${appKey(appId)} has no replicas.`);
  const rows = replicas.map(({ metadata, status }) => [
    metadata?.id?.name ?? "",
    status?.deploymentStatus ?? "",
    status?.reason.replace(/\s+/g, " ") ?? "",
  ]);
  printTable([heading("REPLICA", "STATUS", "REASON"), ...rows]);
}

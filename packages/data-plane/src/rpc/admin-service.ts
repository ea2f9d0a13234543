import { Code, ConnectError, type HandlerContext, type ServiceImpl } from "@connectrpc/connect";
import { hasStatus } from "@flyte-apps/kube";
import { decodeApp } from "@flyte-apps/server";
import { appKey, checkId } from "@flyte-apps/shared";
import type { AppAdminService, Identifier } from "@flyte-apps/shared/api";
import { noSuchReplica } from "../logs/tail-logs.ts";
import { notFound } from "../model/app-errors.ts";
import { checkedPrecondition, checkReason, createIntent } from "../model/decide/intent.ts";
import { explainClusterError } from "../model/explain-cluster-error.ts";
import { timestampOf } from "../model/status/read-app.ts";
import { replicasOf } from "../model/status/replicas.ts";
import { kserviceName } from "../model/stored/names.ts";
import { asApp, readChangeNote, tryReadContent } from "../model/stored/stored-app.ts";
import { VERSIONS_KEPT } from "../write/history.ts";
import { actorOf, type Backend, catchUp, write } from "./call-context.ts";
import { plan } from "./plan.ts";
import { listSecretUses } from "./secret-service.ts";
import { withChanges } from "./versions.ts";

export function adminService(backend: Backend): Partial<ServiceImpl<typeof AppAdminService>> {
  const { cluster, index, history } = backend;

  async function workloadOf(id: Identifier, context: HandlerContext) {
    await catchUp(backend, context);
    const workload = index.workload(id);
    if (!workload) throw notFound(id);
    return workload;
  }

  /** Newest first. */
  async function versionsOf(id: Identifier, { signal }: HandlerContext) {
    try {
      const service = asApp(await cluster.get("services", kserviceName(id), { signal }), id);
      if (!service) throw notFound(id);
      return (await history.versions(service, signal)).flatMap((annotations) => {
        const content = tryReadContent(id, { annotations });
        const note = readChangeNote({ annotations });
        const time = timestampOf(note?.time, service.metadata.creationTimestamp);
        return content
          ? [{ revision: content.metadata.revision, time, actor: note?.actor, reason: note?.reason, app: content }]
          : [];
      });
    } catch (error) {
      throw explainClusterError(error);
    }
  }

  return {
    async listReplicas({ appId }, context) {
      const id = checkId(appId, "app_id");
      const workload = await workloadOf(id, context);
      return { replicas: replicasOf(decodeApp(index.get(id).bytes).metadata?.id ?? id, workload) };
    },

    async deleteReplica({ replicaId }, context) {
      const id = checkId(replicaId?.appId, "replica_id.app_id");
      const name = replicaId?.name ?? "";
      const pod = (await workloadOf(id, context)).pods.find(({ metadata }) => metadata.name === name);
      if (!pod) throw noSuchReplica(id, name);
      const { uid } = pod.metadata;
      await cluster.delete("pods", name, { uid, gracePeriodSeconds: 0, signal: context.signal }).catch((error) => {
        throw hasStatus(error, 409) ? noSuchReplica(id, name) : explainClusterError(error);
      });
      const current = () => index.view.informers.pods.objects.get(name)?.metadata;
      await index.view.until(
        () => current()?.uid !== uid || current()?.deletionTimestamp !== undefined,
        context.signal,
      );
      return {};
    },

    async listVersions({ appId }, context) {
      const versions = await versionsOf(checkId(appId, "app_id"), context);
      return { versions: withChanges(versions) };
    },

    async rollback({ appId, revision, reason, precondition: given }, context) {
      const id = checkId(appId, "app_id");
      const precondition = checkedPrecondition(given);
      const versions = await versionsOf(id, context);
      const target = revision === 0n ? versions[1] : versions.find((version) => version.revision === revision);
      if (!target && revision === 0n)
        throw new ConnectError(`${appKey(id)} has no earlier version`, Code.FailedPrecondition);
      if (!target)
        throw new ConnectError(
          `${appKey(id)} has no version ${revision}; the last ${VERSIONS_KEPT} are kept`,
          Code.NotFound,
        );
      const content = target.app;
      const why = [`Rollback to version ${target.revision}`, checkReason(reason)].filter(Boolean).join(": ");
      return write(
        backend,
        { id, content, desired: "unchanged", mayCreate: false, precondition, actor: actorOf(context), reason: why },
        context,
      );
    },

    restart({ appId }, context) {
      const id = checkId(appId, "app_id");
      return write(
        backend,
        { id, desired: "unchanged", restart: true, mayCreate: false, actor: actorOf(context), reason: "" },
        context,
      );
    },

    deploy({ app, reason, precondition }, context) {
      const intent = createIntent(app, actorOf(context));
      return write(
        backend,
        { ...intent, reason: checkReason(reason), precondition: checkedPrecondition(precondition) },
        context,
      );
    },

    listSecretUses: (_, context) => listSecretUses(backend, context),

    plan({ app, rollback }, context) {
      if (rollback) throw new ConnectError("a rollback cannot be planned yet", Code.Unimplemented);
      return plan(backend, app, context);
    },
  };
}

import { Code, ConnectError, type ServiceImpl } from "@connectrpc/connect";
import { backlogKey } from "@flyte-apps/server";
import { checkEnum, checkId } from "@flyte-apps/shared";
import { type AppLogsService, LogsSource } from "@flyte-apps/shared/api";
import { tailLogs } from "../logs/tail-logs.ts";
import { explainClusterError } from "../model/explain-cluster-error.ts";
import { type Backend, catchUp } from "./call-context.ts";

export function logsService(backend: Backend): ServiceImpl<typeof AppLogsService> {
  return {
    async *tailLogs({ target, source }, context) {
      const wanted =
        target.case === "replicaId"
          ? { id: checkId(target.value.appId, "replica_id.app_id"), replica: target.value.name }
          : { id: checkId(target.value, "app_id") };
      checkEnum(LogsSource, source, "source");
      if (source === LogsSource.PERSISTED_ONLY) {
        throw new ConnectError(
          "source: logs are not persisted, and can be read only from live replicas",
          Code.FailedPrecondition,
        );
      }
      await catchUp(backend, context);
      try {
        yield* tailLogs(backend.cluster, backend.index, wanted, context.signal, context.values.get(backlogKey));
      } catch (error) {
        throw explainClusterError(error);
      }
    },
  };
}

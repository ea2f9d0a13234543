import { setTimeout as sleep } from "node:timers/promises";
import type { DescMethod } from "@bufbuild/protobuf";
import type { Interceptor } from "@connectrpc/connect";
import { callerNameKey, Turns } from "@flyte-apps/server";
import { AppAdminService, AppLogsService, AppService } from "@flyte-apps/shared/api";
import { POLICY } from "./policy.ts";

const READS_AT_ONCE = 16;
/** Each of these can load all of an app's versions, which at their largest take tens of megabytes. */
const { listVersions, plan, rollback } = AppAdminService.method;
const HISTORY_METHODS = new Set<DescMethod>([listVersions, plan, rollback]);
const HISTORY_CALLS_AT_ONCE = 4;
/** A log stream begins with a backlog of megabytes. Its turn is a fixed time, since its reader may never take that. */
const LOG_OPENINGS_AT_ONCE = 8;
const LOG_OPENING_MS = 250;

/** Puts the calls that reach the data plane in turn, in one line for each caller and kind of call. */
export function callsInTurn(writesAtOnce: number): Interceptor {
  const writes = new Turns(writesAtOnce, "writes (apps.maxWritesPerCaller)");
  const reads = new Turns(READS_AT_ONCE, "reads");
  const history = new Turns(HISTORY_CALLS_AT_ONCE, "calls to ListVersions, Plan or Rollback");
  const logOpenings = new Turns(LOG_OPENINGS_AT_ONCE, "log streams' openings");

  function untilLogsMayOpen(caller: string, signal: AbortSignal): Promise<void> {
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    const open = () => {
      resolve();
      return sleep(LOG_OPENING_MS);
    };
    logOpenings.run(caller, signal, open).catch(reject);
    return promise;
  }

  function turnsOf(method: DescMethod): Turns | undefined {
    if (method.methodKind !== "unary" || method === AppService.method.get) return undefined;
    if (HISTORY_METHODS.has(method)) return history;
    const needs = POLICY.get(method)?.needs;
    return needs === "write" ? writes : needs === "read" ? reads : undefined;
  }

  return (next) => (request) => {
    const { method, contextValues, signal } = request;
    const caller = contextValues.get(callerNameKey);
    if (method === AppLogsService.method.tailLogs) return untilLogsMayOpen(caller, signal).then(() => next(request));
    return turnsOf(method)?.run(caller, signal, () => next(request)) ?? next(request);
  };
}

import type { DescMessage, DescMethodUnary, MessageShape } from "@bufbuild/protobuf";
import type { ConnectRouter, HandlerContext } from "@connectrpc/connect";
import {
  type AppName,
  appKey,
  checkId,
  codeName,
  type Logger,
  serveWatch,
  unavailable,
  watchScope,
} from "@flyte-apps/shared";
import { type App, AppAdminService, AppLogsService, AppService } from "@flyte-apps/shared/api";
import { authorize, callerOf, mayRead, requireProject } from "./access/caller.ts";
import type { AppReader } from "./cache/app-reader.ts";
import type { Feed } from "./upstream/feed.ts";
import type { Upstream } from "./upstream/upstream.ts";

export const PUBLIC_SERVICES = [AppService, AppLogsService, AppAdminService];

const FEED_TIMEOUT_MS = 3000;

/** Where a request names its app. */
type Naming<R> = (request: R) => [id: AppName | undefined, field: string];

const inApp: Naming<{ app?: App }> = ({ app }) => [app?.metadata?.id, "metadata.id"];
const inAppId: Naming<{ appId?: AppName }> = ({ appId }) => [appId, "app_id"];

/** The public API. Each method checks the caller's rights first; UpdateStatus and Lease answer Unimplemented. */
export function publicRoutes(upstream: Upstream, reader: AppReader, feed: Feed, logger: Logger) {
  function forward<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    access: "read" | "write",
    naming: Naming<MessageShape<I>>,
  ) {
    return (request: MessageShape<I>, context: HandlerContext) => {
      const caller = callerOf(context);
      authorize(caller, access, ...naming(request));
      return upstream.call(method, request, { caller, signal: context.signal });
    };
  }

  function write<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    naming: Naming<MessageShape<I>>,
    repeatable: boolean,
  ) {
    return async (request: MessageShape<I>, context: HandlerContext) => {
      const caller = callerOf(context);
      const [given, field] = naming(request);
      const app = appKey(checkId(given, field));
      const audit = {
        audit: true,
        method: method.name,
        subject: caller.subject,
        app,
        code: "ok",
        revision: undefined as number | undefined,
      };
      try {
        authorize(caller, "write", given, field);
        // A write that failed may have happened all the same.
        const call = upstream.call(method, request, { caller, signal: context.signal, repeatable });
        const response = await call.finally(() => reader.onChange(app));
        audit.revision = Number((response as { app?: App }).app?.metadata?.revision) || undefined;
        return response;
      } catch (error) {
        audit.code = codeName(error);
        throw error;
      } finally {
        logger.info(audit, "write");
      }
    };
  }

  const { create, update, get, list } = AppService.method;
  const admin = AppAdminService.method;
  return (router: ConnectRouter) => {
    router.service(AppService, {
      create: write(create, inApp, true),
      update: write(update, inApp, true),
      delete: write(AppService.method.delete, inAppId, true),

      async get(request, context) {
        const { identifier } = request;
        const [caller, { signal }] = [callerOf(context), context];
        if (identifier.case !== "ingress")
          return reader.get(authorize(caller, "read", identifier.value, "app_id"), signal);
        const response = await reader.uncached(upstream.call(get, request, { signal }), signal);
        requireProject(caller, response.app?.metadata?.id?.project ?? "");
        return response;
      },

      list(request, context) {
        const [caller, { signal }] = [callerOf(context), context];
        if (request.filterBy.case === "project") requireProject(caller, request.filterBy.value.name);
        return reader.uncached(upstream.call(list, request, { caller, signal }), signal);
      },

      async *watch(request, context) {
        const caller = callerOf(context);
        const scope = watchScope(request);
        if (request.target.case === "project") requireProject(caller, request.target.value.name);
        else if (scope.app) requireProject(caller, scope.app.project);
        else scope.includes = (app) => mayRead(caller, app.project);
        if (!(await feed.catchUp(FEED_TIMEOUT_MS, context.signal)))
          throw feed.problem ?? unavailable("the change feed has fallen behind");
        yield* serveWatch(feed.mirror, scope, context);
      },
    });

    router.service(AppLogsService, {
      tailLogs(request, context) {
        const { target } = request;
        if (target.case === "replicaId") authorize(callerOf(context), "read", target.value.appId, "replica_id.app_id");
        else authorize(callerOf(context), "read", target.value, "app_id");
        return upstream.stream(AppLogsService.method.tailLogs, request, context.signal);
      },
    });

    router.service(AppAdminService, {
      listReplicas: forward(admin.listReplicas, "read", inAppId),
      listVersions: forward(admin.listVersions, "read", inAppId),
      plan: forward(admin.plan, "write", inApp),
      deleteReplica: write(admin.deleteReplica, ({ replicaId }) => [replicaId?.appId, "replica_id.app_id"], false),
      rollback: write(admin.rollback, inAppId, false),
      restart: write(admin.restart, inAppId, false),
    });
  };
}

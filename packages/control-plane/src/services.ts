import type { DescMessage, DescMethodUnary, MessageShape } from "@bufbuild/protobuf";
import { Code, ConnectError, type ConnectRouter, type HandlerContext } from "@connectrpc/connect";
import { type AppName, appKey, type Logger, quote, serveWatch, unavailable, watchScope } from "@flyte-apps/shared";
import { type App, AppAdminService, AppLogsService, AppService } from "@flyte-apps/shared/api";
import { auditor } from "./access/audit.ts";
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
  const audited = auditor(logger);

  function forward<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    access: "read" | "write",
    naming: Naming<MessageShape<I>>,
  ) {
    return (request: MessageShape<I>, context: HandlerContext) => {
      const caller = callerOf(context);
      authorize(caller, access, ...naming(request));
      return reader.uncached(upstream.call(method, request, { caller, signal: context.signal }), context.signal);
    };
  }

  function write<I extends DescMessage, O extends DescMessage>(
    method: DescMethodUnary<I, O>,
    naming: Naming<MessageShape<I>>,
    repeatable: boolean,
  ) {
    return (request: MessageShape<I>, context: HandlerContext) => {
      const caller = callerOf(context);
      const [given, field] = naming(request);
      return audited({ method: method.name, subject: caller.subject, id: given }, () => {
        const key = appKey(authorize(caller, "write", given, field));
        const call = upstream.call(method, request, { caller, signal: context.signal, repeatable });
        // A write that failed may have happened all the same.
        return call.finally(() => reader.onChange(key));
      });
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
        if (mayRead(caller, response.app?.metadata?.id?.project ?? "")) return response;
        // The data plane's words for an unknown URL. A refusal would give away that the app exists.
        throw new ConnectError(`no app has the URL ${quote(identifier.value.publicUrl)}`, Code.NotFound);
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

import { EmptySchema } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError, type ServiceImpl } from "@connectrpc/connect";
import { preEncoded, wantsJson } from "@flyte-apps/server";
import { checkId, quote } from "@flyte-apps/shared";
import { AppService } from "@flyte-apps/shared/api";
import { callerOf, mayRead } from "../access/caller.ts";
import { type Backend, forwardRead, forwardWrite } from "./backend.ts";
import { watchApps } from "./watch.ts";

/** UpdateStatus and Lease are left out, and so answer Unimplemented. */
export function appService(backend: Backend): Partial<ServiceImpl<typeof AppService>> {
  const { method } = AppService;
  const getUncached = forwardRead(backend, method.get);
  // To the schema of an empty message, all of a page's fields are unknown, and so stay as they came.
  const listUndecoded = forwardRead(backend, { ...method.list, output: EmptySchema });
  const options = { repeatable: true };
  return {
    create: forwardWrite(backend, method.create, ({ app }) => app?.metadata?.id, options),
    update: forwardWrite(backend, method.update, ({ app }) => app?.metadata?.id, options),
    delete: forwardWrite(backend, method.delete, ({ appId }) => appId, options),
    list: async (request, context) =>
      preEncoded(method.list.output, (await listUndecoded(request, context)).$unknown, wantsJson(context)),
    watch: (request, context) => watchApps(backend, request, context),

    async get(request, context) {
      const { identifier } = request;
      if (identifier.case !== "ingress")
        return backend.reader.get(checkId(identifier.value, "app_id"), context.signal, wantsJson(context));
      const response = await getUncached(request, context);
      const id = response.app?.metadata?.id;
      if (id && mayRead(callerOf(context), id)) return response;
      // These are the data plane's words for an unknown URL. A refusal would give away that the app exists.
      throw new ConnectError(`no app has the URL ${quote(identifier.value.publicUrl)}`, Code.NotFound);
    },
  };
}

import { Code, ConnectError, type ServiceImpl } from "@connectrpc/connect";
import type { KService } from "@flyte-apps/kube";
import { type AppName, appKey, checkId, invalid } from "@flyte-apps/shared";
import type { TenantService } from "@flyte-apps/shared/api";
import { notFound } from "../model/app-errors.ts";
import { callsGoThroughGateway, callUrl } from "../model/call-names.ts";
import { callersOf, callersPatch } from "../model/stored/callers.ts";
import { namespaceOf, tenantKey } from "../model/tenancy.ts";
import type { TenantNamespaces } from "../tenants/namespaces.ts";
import { type Backend, catchUp } from "./call-context.ts";

/** A caller is only ever a name here. It is never looked up, so an owner learns nothing of other tenants' apps. */
export function callersCalls(
  backend: Backend & { namespaces: TenantNamespaces },
): Pick<ServiceImpl<typeof TenantService>, "getCallers" | "changeCallers"> {
  const { index, namespaces, writer, settings } = backend;

  function answer(id: AppName, service: KService) {
    const callers = callersOf(service).map((key) => {
      const [project, domain, name] = key.split("/");
      return { project, domain, name };
    });
    return { callers, url: callsGoThroughGateway(settings) ? callUrl(id, settings) : "" };
  }

  function requireReachable(id: AppName): void {
    if (!settings.tenants.enabled)
      throw refusal("tenants are off (internalApps.tenants.enabled), so every app can call every other already");
    if (!callsGoThroughGateway(settings))
      throw refusal("there is no gateway for calls between apps (internalApps.callGateway)");
    const isInHome = index.view.serviceFor(id)?.metadata.namespace === settings.namespace;
    if (isInHome && !namespaces.isSetUp(namespaceOf(id, settings)))
      throw refusal(`${appKey(id)} has no address for other tenants yet; run: flyte-apps move ${appKey(id)}`);
  }

  return {
    async getCallers({ appId }, context) {
      const id = checkId(appId, "app_id");
      await catchUp(backend, context);
      const service = index.view.serviceFor(id);
      if (!service) throw notFound(id);
      return answer(id, service);
    },

    async changeCallers({ appId, add, remove }, { signal }) {
      const id = checkId(appId, "app_id");
      const removed = new Set(remove.map((caller, at) => appKey(checkId(caller, `remove[${at}]`))));
      for (const [at, caller] of add.entries()) {
        const field = `add[${at}]`;
        const key = appKey(checkId(caller, field));
        if (tenantKey(caller) === tenantKey(id))
          throw invalid(field, "is in the app's own project and domain, whose apps can always call it", key);
        if (removed.has(key)) throw invalid(field, "is also to be removed", key);
      }
      if (add.length > 0) requireReachable(id);
      return answer(id, await writer.patch(id, ({ service }) => callersPatch(service, add, remove), signal));
    },
  };
}

function refusal(message: string): ConnectError {
  return new ConnectError(message, Code.FailedPrecondition);
}

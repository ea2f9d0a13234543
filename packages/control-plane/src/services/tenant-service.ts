import type { ServiceImpl } from "@connectrpc/connect";
import { TenantService } from "@flyte-apps/shared/api";
import { type Backend, forwardRead, forwardWrite } from "./backend.ts";

export function tenantService(backend: Backend): ServiceImpl<typeof TenantService> {
  const { method } = TenantService;
  return {
    listTenants: forwardRead(backend, method.listTenants),
    getCallers: forwardRead(backend, method.getCallers),
    changeCallers: forwardWrite(backend, method.changeCallers, ({ appId }) => appId),
    getMove: forwardRead(backend, method.getMove),
    moveApp: forwardWrite(backend, method.moveApp, ({ appId }) => appId),
  };
}

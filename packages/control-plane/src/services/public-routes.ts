import type { ConnectRouter } from "@connectrpc/connect";
import {
  AppAdminService,
  AppLogsService,
  AppService,
  ClusterService,
  DataProxyService,
  ImageService,
  SecretService,
} from "@flyte-apps/shared/api";
import { behindPolicy } from "../access/enforce-policy.ts";
import type { ControlPlaneContext } from "../config.ts";
import { adminService } from "./admin-service.ts";
import { appService } from "./app-service.ts";
import { type Backend, forward } from "./backend.ts";
import { secretService } from "./secret-service.ts";

export const PUBLIC_SERVICES = [
  AppService,
  AppLogsService,
  AppAdminService,
  SecretService,
  ClusterService,
  DataProxyService,
  ImageService,
];

export function publicRoutes(backend: Backend, { logger }: ControlPlaneContext) {
  return (router: ConnectRouter) => {
    const add = behindPolicy(router, logger);
    add(AppService, appService(backend));
    add(AppAdminService, adminService(backend));
    add(AppLogsService, {
      tailLogs: (request, { signal }) => backend.upstream.stream(AppLogsService.method.tailLogs, request, signal),
    });
    add(SecretService, secretService(backend));
    add(ClusterService, { selectCluster: () => ({}) });
    add(DataProxyService, {
      createUploadLocation: forward(backend, DataProxyService.method.createUploadLocation, { repeatable: true }),
    });
    add(ImageService, { getImage: forward(backend, ImageService.method.getImage) });
  };
}

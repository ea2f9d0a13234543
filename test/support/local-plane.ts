import { startLocalCluster } from "@flyte-apps/local-cluster";
import { createLogger } from "@flyte-apps/server";
import { verdictOf } from "@flyte-apps/shared/api";
import { onTestFinished } from "vitest";
import { callApp } from "./apps.ts";
import { dataPlaneInProcess } from "./in-process.ts";
import { ID } from "./rollouts.ts";
import { scratchFolder } from "./servers.ts";

export const PATIENCE = { timeout: 40_000, interval: 20 };

/** A data plane on the local cluster, where the app `ID` runs as real processes. */
export async function startDev(stateDir = scratchFolder()) {
  const options = { stateDir, namespace: "flyte", gatewayPort: 0, logger: createLogger("error") };
  const local = await startLocalCluster(options);
  onTestFinished(local.close);
  const env = { FLYTE_INTERNAL_APPS_BASE_DOMAIN: "localhost", FLYTE_INTERNAL_APPS_PUBLIC_ROUTES: "all" };
  const { admin, get } = await dataPlaneInProcess({ store: local.cluster, local: { reportTo: local.reportTo }, env });
  const call = (url = "http://web-p-d.localhost") => callApp(url, `127.0.0.1:${local.gatewayPort}`);
  const told = async () => verdictOf(await get(ID)).message;
  return { admin, get, call, told, stateDir, cluster: local.cluster, close: local.close };
}

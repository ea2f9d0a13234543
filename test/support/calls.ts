import { randomUUID } from "node:crypto";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { Code, ConnectError, createClient } from "@connectrpc/connect";
import { loadConfig } from "@flyte-apps/cli/config";
import { dialInProcess, startControlPlane } from "@flyte-apps/control-plane";
import { KNATIVE } from "@flyte-apps/kube";
import { createLogger, createServerContext, startServer } from "@flyte-apps/server";
import { appKey } from "@flyte-apps/shared";
import { TenantService } from "@flyte-apps/shared/api";
import { onTestFinished, vi } from "vitest";
import { PATIENCE } from "./access.ts";
import { nodeApp } from "./apps.ts";
import { dataPlaneInProcess } from "./in-process.ts";
import { scratchFolder } from "./servers.ts";

export const CALL_GATEWAY = "calls.system.svc.example";
const KEYS = scratchFolder();

export function idOf(key: string) {
  const [project, domain, name] = key.split("/");
  return { project, domain, name };
}

/**
 * Both planes with calls through the gateway, on a cluster that only stores, so the test says which pod has which
 * address. Apps are named as project/domain/name. `key` is the gateway's, and `env` goes to both planes.
 */
export async function planesForCalls({ key = "the key of these tests' gateway", env = {}, ...options } = {}) {
  const keyFile = join(KEYS, randomUUID());
  writeFileSync(keyFile, `${key}\n`);
  const variables = {
    FLYTE_INTERNAL_APPS_CALL_GATEWAY: CALL_GATEWAY,
    FLYTE_APPS_GATE_KEY_FILE: keyFile,
    FLYTE_APPS_SERVER_HOST: "127.0.0.1",
    FLYTE_APPS_SERVER_SHUTDOWN_TIMEOUT: "0",
    ...("FLYTE_APPS_AUTH_TOKENS" in env ? {} : { FLYTE_APPS_AUTH_OPEN: "true" }),
    ...env,
  };
  const dataPlane = await dataPlaneInProcess({ ...options, env: variables });
  const link = breakable(dataPlane.transport);
  const context = createServerContext(loadConfig(undefined, variables), createLogger("silent"));
  const controlPlane = startControlPlane(context, dialInProcess(link.transport), "unused");
  const server = await startServer(context, { port: 0, planes: [controlPlane] });
  onTestFinished(() => server.close());
  await vi.waitUntil(() => !controlPlane.unreadyReason(), PATIENCE);
  const tenants = createClient(TenantService, dataPlane.transport);
  const all = dataPlane.store.in("");

  async function kserviceOf(app: string) {
    const { items } = await all.list("services", {});
    return items.find(({ metadata }) => metadata.annotations["flyte.org/app-id"] === app);
  }

  return {
    ...dataPlane,
    url: `http://127.0.0.1:${server.port}`,
    callGate: controlPlane.callGate,
    tenants,
    setCutOff: link.setCutOff,
    kserviceOf,
    /** Resolves to the host in the app's `vpc_url`. */
    async deploy(app: string, spec = {}) {
      const created = await dataPlane.apps.create({ app: nodeApp(idOf(app), spec) });
      return new URL(created.app.status.ingress.vpcUrl).host;
    },
    /** Resolves to a function that changes the pod's status. */
    async addPod(app: string, address: string) {
      const { name, namespace, uid } = (await kserviceOf(app)).metadata;
      const cluster = dataPlane.store.in(namespace);
      const labels = { [KNATIVE.service]: name, [KNATIVE.serviceUid]: uid };
      const metadata = { name: `${name.slice(0, 40)}-${address}`, labels };
      let pod = await cluster.create("pods", { metadata, spec: { containers: [] } });
      async function setStatus(status) {
        pod = await cluster.updateStatus("pods", { ...pod, status: { ...pod.status, ...status } });
      }
      await setStatus({ phase: "Running", podIPs: [{ ip: address }] });
      return setStatus;
    },
    /** By NAME.NAMESPACE.svc. */
    async aliases() {
      const { items } = await all.list("coreservices", {});
      return Object.fromEntries(items.map((it) => [`${it.metadata.name}.${it.metadata.namespace}.svc`, it]));
    },
    callersOf: async (app: string) => (await tenants.getCallers({ appId: idOf(app) })).callers.map(appKey),
  };
}

/** A transport whose streams end, and do not begin, while it is cut off. */
function breakable(transport) {
  let cut = new AbortController();
  return {
    setCutOff(isCutOff: boolean) {
      if (isCutOff) cut.abort(new ConnectError("the link is cut", Code.Unavailable));
      else cut = new AbortController();
    },
    transport: {
      unary: transport.unary,
      async stream(method, signal, ...rest) {
        cut.signal.throwIfAborted();
        return transport.stream(method, AbortSignal.any([signal, cut.signal]), ...rest);
      },
    },
  };
}

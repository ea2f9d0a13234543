import { create } from "@bufbuild/protobuf";
import { loadConfig } from "@flyte-apps/cli/config";
import { createApi } from "@flyte-apps/client";
import { hasStatus } from "@flyte-apps/kube";
import type { MemoryCluster } from "@flyte-apps/local-cluster";
import { createLogger } from "@flyte-apps/server";
import { settingsOf } from "../../../packages/data-plane/src/config.ts";
import { compare, type Reading } from "../../../packages/data-plane/src/figures/compare.ts";
import { readApp } from "../../../packages/data-plane/src/model/status/read-app.ts";
import { isIdle } from "../../../packages/data-plane/src/model/stored/idle-template.ts";
import { readContent } from "../../../packages/data-plane/src/model/stored/stored-app.ts";
import { carryOut } from "../../../packages/data-plane/src/reconcile/carry-out.ts";
import { nextOutcome } from "../../../packages/data-plane/src/reconcile/next-outcome.ts";
import { adminService } from "../../../packages/data-plane/src/rpc/admin-service.ts";
import { appService } from "../../../packages/data-plane/src/rpc/app-service.ts";
import { secretService } from "../../../packages/data-plane/src/rpc/secret-service.ts";
import { SecretStore } from "../../../packages/data-plane/src/secrets/secret-store.ts";
import { AppFinder } from "../../../packages/data-plane/src/write/app-finder.ts";
import { AppWriter } from "../../../packages/data-plane/src/write/app-writer.ts";
import { History } from "../../../packages/data-plane/src/write/history.ts";
import { Pruner } from "../../../packages/data-plane/src/write/pruner.ts";
import { Timeline } from "../../../packages/data-plane/src/write/timeline.ts";
import { ID, NAME } from "../../support/rollouts.ts";
import { ONE_NAMESPACE } from "../../support/tenants.ts";

const settings = settingsOf(loadConfig(undefined, { ...ONE_NAMESPACE, FLYTE_INTERNAL_APPS_PUBLIC_ROUTES: "all" }));
const NO_COPIES = { async spread() {} };
const logger = createLogger("silent");
const context = { signal: new AbortController().signal, requestHeader: new Headers() };

/**
 * The data plane's handlers and reconciler for one app, with no timers, informers or transport. It looks at the cluster
 * and takes a step only when told, so a seed gives the same run every time, and thousands of runs are quick.
 */
export function steppedPlane(cluster: MemoryCluster, source) {
  const known = { service: undefined, revisions: [], pods: [] };
  let reading: Reading | undefined;
  const workload = (service) => ({ service, revisions: known.revisions, pods: known.pods, warnings: [] });
  const view = {
    service: () => known.service,
    serviceFor: () => known.service,
    whole: (service) => service,
    workload,
    noteWritten: (service) => Object.assign(known, { service }),
    catchUp() {},
  };
  const history = new History(cluster, logger);
  const timeline = new Timeline(cluster, history, logger);
  const parts = {
    cluster,
    view,
    settings,
    history,
    timeline,
    pruner: new Pruner({ cluster, history, timeline }, logger),
    secrets: new SecretStore(cluster, NO_COPIES),
    finder: new AppFinder(cluster, view, settings),
    async prepare() {},
  };
  const writer = new AppWriter({ ...parts, hasFigures: true });
  const backend = { ...parts, writer, figures: [], index: { view, workload: () => workload(known.service) } };
  const handlers = {
    ...appService(backend),
    ...adminService(backend),
    ...secretService(backend),
    get: () => ({ app: readApp(readContent(ID, known.service.metadata), workload(known.service), settings) }),
  };
  const unary = async (method, _signal, _timeout, _header, input) => ({
    message: create(method.output, await handlers[method.localName](create(method.input, input), context)),
  });

  return {
    api: createApi({ unary }, 0),

    /** Hears of the cluster's state, but for the collection that lags. */
    async look(lagging?: string) {
      if (lagging !== "services") known.service = await cluster.get("services", NAME);
      if (lagging !== "revisions") known.revisions = (await cluster.list("revisions", {})).items;
      if (lagging !== "pods") known.pods = (await cluster.list("pods", {})).items.filter((pod) => !isIdle(pod));
    },

    /** Returns whether there was something to do. */
    async step(): Promise<boolean> {
      const { write, ask } = nextOutcome(workload(known.service), { settings, now: Date.now(), reading }) ?? {};
      if (ask) reading = await compare([source], ask);
      if (write)
        await carryOut(write, cluster.namespace, parts, context.signal).catch(
          (error) => hasStatus(error, 404, 409) || Promise.reject(error),
        );
      return Boolean(write ?? ask);
    },
  };
}

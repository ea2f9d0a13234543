import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createClient } from "@connectrpc/connect";
import { AppService, Cluster_Health, FleetService } from "@flyte-apps/shared/api";
import { connect, PROTOCOLS } from "../support/client.ts";
import { INTERNAL_TOKEN, launchControlPlane, launchDataPlane, scratchFolder } from "../support/servers.ts";
import { benchApp, idOf } from "./fleet.ts";
import { nextRevision, WATCHED, watchApp } from "./freshness.ts";
import { bundle, newNamespace } from "./installation.ts";
import { options } from "./options.ts";
import {
  compareRates,
  getRequests,
  LOAD_CORE,
  pin,
  rateOf,
  requestFor,
  SERVER_CORE,
  startHelper,
} from "./processes.ts";
import { compare, memoryOf, percentile, report, reportRatio, residentMegabytes } from "./stats.ts";

/** For the hub to store all apps as last seen. */
const SETTLE_MS = 30_000;
/** The hub notices a hang after 5 s and then marks that cluster's apps, so a turn this long has all of it. */
const HANG_MS = 10_000;
/** Each round's hang comes first, so a rate that still rises would count against it. */
const WARM_UP_MS = 30_000;
const { list, create } = AppService.method;

/** A hub with no apps of its own, for the large installation and nine simulated clusters of its size. */
async function startHub(large, kubeconfig) {
  const simulate = (numbers) =>
    startHelper("clusters", JSON.stringify({ url: large.dataPlane.url, numbers }), LOAD_CORE);
  const helpers = [await simulate([1]), await simulate([2, 3, 4, 5, 6, 7, 8, 9])];
  const real = { name: "home", pools: ["default"], url: large.dataPlane.url, token: INTERNAL_TOKEN };
  const clustersFile = join(scratchFolder(), "clusters.yaml");
  writeFileSync(clustersFile, JSON.stringify({ clusters: [real, ...helpers.flatMap(({ first }) => first.entries)] }));
  const internalApps = { clusterName: "hub", namespace: newNamespace() };
  const dataPlane = await launchDataPlane(kubeconfig, { config: { internalApps }, entry: bundle("data-plane") });
  const hub = await launchControlPlane(dataPlane.url, {
    config: { apps: { clustersFile }, internalApps },
    entry: bundle("control-plane"),
  });
  const fleet = createClient(FleetService, PROTOCOLS["connect binary"]({ baseUrl: hub.url }));
  return {
    ...hub,
    ...connect(hub.url),
    hanging: helpers[0].child,
    async untilHealthy() {
      while ((await fleet.listClusters({})).clusters.some(({ health }) => health !== Cluster_Health.HEALTHY))
        await sleep(500);
    },
    async stop() {
      await hub.stop();
      await dataPlane.stop();
      for (const { child } of helpers) child.disconnect();
    },
  };
}

export async function manyClusters(setting): Promise<void> {
  const large = await setting.large();
  const hub = await startHub(large, await setting.newKubeconfig());
  const alone = await large.addControlPlane();
  await hub.untilHealthy();
  await sleep(SETTLE_MS);
  const { totalCount } = await hub.apps.list({ includeTotalCount: true });
  const sizes = `${totalCount} apps on 10 clusters against ${large.count} on one`;
  const idle = residentMegabytes(hub.pid);

  await compareLists(sizes, hub, alone);
  await watchBehind(hub, alone, large.fleet);
  for (const { pid } of [hub, alone]) pin(pid, SERVER_CORE);
  reportRatio(`${sizes}: cached Get`, await compareRates([hub, getRequests(idOf(0)).binary], [alone]), 0.9);
  await besideHang(hub);

  const peak = Math.round(memoryOf(hub.pid, "VmHWM") / 1e6);
  report("The hub's memory: idle; its peak through all of this", `${idle} MB; ${peak} MB`, "under 600", peak < 600);
  await Promise.all([hub.stop(), alone.stop()]);
}

async function compareLists(sizes: string, ...planes): Promise<void> {
  const filters = [{ field: "status_phase", values: ["DEPLOYMENT_STATUS_ACTIVE"] }];
  for (const [name, request] of [
    ["a List page of 100", { request: { limit: 100 } }],
    [
      "the same, filtered, sorted and with a total",
      { request: { limit: 100, filters, sortBy: { key: "updated_at" } }, includeTotalCount: true },
    ],
    ["a List of one project", { filterBy: { case: "project", value: { name: idOf(0).project } } }],
  ]) {
    const timers = planes.map(({ apps }) => async () => {
      const started = performance.now();
      await apps.list(request);
      return performance.now() - started;
    });
    const [ratio, many, few] = await compare(300, ...timers);
    report(
      `${sizes}: ${name}`,
      `${ratio.toFixed(2)} (${many.toFixed(1)} and ${few.toFixed(1)} ms)`,
      "at most 2",
      ratio <= 2,
    );
  }
}

async function watchBehind(hub, own, fleet): Promise<void> {
  const stop = new AbortController();
  const watches = [hub, own].map((plane) => watchApp(plane, stop.signal));
  await sleep(1000);
  const lags = [];
  while (lags.length < 500) {
    const revision = nextRevision();
    const [atHub, atOwn] = await Promise.all([
      ...watches.map((watch) => watch(revision)),
      fleet.setRevision(WATCHED, revision),
    ]);
    lags.push(atHub - atOwn);
  }
  stop.abort();
  const [p50, p99] = [0.5, 0.99].map((fraction) => percentile(lags, fraction));
  report(
    "A change reaching a watcher at the hub, behind one at its own cluster",
    `p50 ${p50.toFixed(1)} ms, p99 ${p99.toFixed(1)} ms`,
    "p99 at most 50 ms",
    p99 <= 50,
  );
}

async function besideHang(hub): Promise<void> {
  const app = benchApp({ ...idOf(0), name: "unchanged" });
  await hub.apps.create({ app });
  for (const [name, request] of [
    ["cached Get", getRequests(idOf(0)).binary],
    ["unchanged deploys", { ...requestFor(create, { app }), connections: 8 }],
    ["List pages", { ...requestFor(list, { request: { limit: 100 } }), connections: 4 }],
  ]) {
    const rate = () => rateOf(hub, request, HANG_MS);
    async function whileHanging() {
      hub.hanging.kill("SIGSTOP");
      const hung = await rate().finally(() => hub.hanging.kill("SIGCONT"));
      await hub.untilHealthy();
      await sleep(HANG_MS);
      return hung;
    }
    await rateOf(hub, request, WARM_UP_MS);
    const [ratio, ...rates] = await compare(options.rounds, whileHanging, rate);
    reportRatio(
      `While one cluster hangs: ${name}`,
      { ratio, figure: `${ratio.toFixed(2)} (${rates.join(" and ")} a second)` },
      0.9,
    );
  }
}

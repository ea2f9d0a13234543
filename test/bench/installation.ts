import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { connect } from "../support/client.ts";
import { launchControlPlane, launchDataPlane } from "../support/servers.ts";
import { openWatches, sumOf } from "./api-server-metrics.ts";
import { APPS_PER_TENANT, openFleet } from "./fleet.ts";
import { HEAP_PROBE } from "./heap.ts";

export const newNamespace = () => `bench-${crypto.randomUUID().slice(0, 8)}`;
export const bundle = (name: string) => fileURLToPath(new URL(`../../dist/${name}.mjs`, import.meta.url));

export function imageEnv(name: string): Record<string, string> {
  const dockerfile = readFileSync(new URL(`../../deploy/${name}.Dockerfile`, import.meta.url), "utf8");
  const [, pairs] = dockerfile.match(/^ENV (.*)$/m);
  return Object.fromEntries(pairs.split(" ").map((pair) => pair.split("=")));
}

const QUIET_MS = 10_000;
/** With these each namespace gets every object that the chart's installation would give it under a quota. */
const SETTINGS = {
  baseDomain: "apps.example.com",
  callGateway: "bench-calls.bench.svc.cluster.local",
  tenants: {
    release: { name: "bench", namespace: "bench", serviceAccount: "bench", clusterRole: "bench-tenant" },
    quota: { cpu: "100", memory: "200Gi", apps: 100 },
  },
};

/** The two planes in split mode, from the bundles that the images hold, started after `count` apps exist. */
export async function install(kubeconfig: string, count: number) {
  const namespace = newNamespace();
  const tenants = Math.ceil(count / APPS_PER_TENANT);
  console.error(`Writing ${count} apps in ${tenants} tenants to the API server.`);
  const start = async () => {
    const config = { internalApps: { namespace, ...SETTINGS } };
    const dataPlane = await launchDataPlane(kubeconfig, {
      config,
      env: HEAP_PROBE,
      entry: bundle("data-plane"),
      ready: false,
    });
    await untilSettled(dataPlane);
    const addControlPlane = async (apps = {}) => {
      const plane = await launchControlPlane(dataPlane.url, {
        config: { apps },
        env: HEAP_PROBE,
        entry: bundle("control-plane"),
      });
      return { ...plane, ...connect(plane.url) };
    };
    const controlPlane = await addControlPlane();
    return { dataPlane, controlPlane, addControlPlane, stop: () => controlPlane.stop().then(() => dataPlane.stop()) };
  };
  const empty = await start();
  const fleet = await openFleet(kubeconfig, namespace, count, empty.controlPlane);
  await empty.stop();
  await fleet.fill();
  const otherWatches = await openWatches(kubeconfig);
  return { ...(await start()), kubeconfig, fleet, count, tenants, otherWatches };
}

/** The data plane first fills the tenants' namespaces and gives each app an alias, which no measure should overlap. */
async function untilSettled({ url }): Promise<void> {
  while (!(await fetch(`${url}/readyz`)).ok) await sleep(500);
  const requests = async () =>
    sumOf(await (await fetch(`${url}/metrics`)).text(), /kubernetes_request_duration_seconds_count.*verb="(?!watch)/);
  for (let before = -1, now = await requests(); now !== before; now = await requests()) {
    before = now;
    await sleep(QUIET_MS);
  }
}

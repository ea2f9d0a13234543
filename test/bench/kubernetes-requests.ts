import { apiServerMetrics, sumOf } from "./api-server-metrics.ts";
import { APPS_PER_TENANT, benchApp, idOf } from "./fleet.ts";
import { report } from "./stats.ts";

const CALLS = 100;
const COUNTED_BY_API_SERVER =
  /^apiserver_request_total.*(group="serving.knative.dev"|resource="(pods|events|controllerrevisions|secrets|serviceaccounts|rolebindings|networkpolicies|resourcequotas|limitranges)")/;
/** The API server asks itself for these on timers, so for them the data plane's own count is taken. */
const COUNTED_BY_DATA_PLANE = /kubernetes_request_duration_seconds_count.*resource="(namespaces|leases|coreservices)"/;

export async function kubernetesRequests({ large }): Promise<void> {
  const { kubeconfig, dataPlane, addControlPlane, count: apps, tenants } = await large();
  // With no cache, every Get reaches the data plane.
  const plane = await addControlPlane({ cacheTtl: "0" });
  const ownMetrics = async () => (await fetch(`${dataPlane.url}/metrics`)).text();
  if (!COUNTED_BY_DATA_PLANE.test(await ownMetrics())) throw new Error("the data plane shows no count of its requests");

  /** Each call is for another tenant's app. Watches are left out: the informers renew theirs on a timer. */
  async function requestsPerCall(verbs: RegExp, call: (index: number) => Promise<unknown>) {
    const count = async () =>
      sumOf(await apiServerMetrics(kubeconfig), COUNTED_BY_API_SERVER, verbs) +
      sumOf(await ownMetrics(), COUNTED_BY_DATA_PLANE, verbs);
    const before = await count();
    for (let index = 0; index < CALLS; index++) await call((index * APPS_PER_TENANT) % apps);
    return ((await count()) - before) / CALLS;
  }

  const [ANY, WRITES] = [/verb="(?!WATCH)/i, /verb="(POST|PUT|CREATE|UPDATE|PATCH|DELETE)/i];
  const firstEvent = async (index) => {
    const leave = new AbortController();
    await plane.apps
      .watch({ target: { case: "appId", value: idOf(index) } }, { signal: leave.signal })
      [Symbol.asyncIterator]()
      .next();
    leave.abort();
  };
  const reads = [
    await requestsPerCall(ANY, (index) => plane.get(idOf(index))),
    await requestsPerCall(ANY, () => plane.apps.list({})),
    await requestsPerCall(ANY, firstEvent),
  ];
  report(
    `Kubernetes requests per Get, List, Watch, with ${apps} apps in ${tenants} tenants`,
    reads.join(", "),
    "0",
    reads.every((count) => count === 0),
  );
  const redeploy = (index) => plane.apps.create({ app: benchApp(idOf(index)) });
  // Other parts have changed some of these apps.
  await requestsPerCall(WRITES, redeploy);
  const writes = await requestsPerCall(WRITES, redeploy);
  report(
    "Kubernetes writes per unchanged deploy",
    `${writes}, of ${await requestsPerCall(ANY, redeploy)} requests`,
    "0",
    writes === 0,
  );
  await plane.stop();
}

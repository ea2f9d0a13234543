import { text } from "node:stream/consumers";
import { connectKubernetes } from "@flyte-apps/kube/rest";
import { Status_DeploymentStatus as Phase, phaseOf } from "@flyte-apps/shared/api";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { CRASH, nodeApp } from "../support/apps.ts";
import { collect } from "../support/client.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { tenantNamespace } from "../support/tenants.ts";
import { eventually, type Rig, startRig } from "./faults/rig.ts";

/** A Prometheus by whose figures every Revision is healthy. Each query is just its own name. */
const HEALTHY = { requests: 100, latency: 0.01 };
const QUERIES = ["requests", "errors", "latency", "overlong", "refusals"];
async function answerQuery(request, response) {
  const asked = new URLSearchParams(await text(request));
  const value = HEALTHY[asked.get("query").split(" ")[0]];
  const result = value ? [{ values: [[Number(asked.get("end")), String(value)]] }] : [];
  response.end(JSON.stringify({ status: "success", data: { result } }));
}

const prometheus = await serveOnLoopback(answerQuery);
let rig: Rig;
beforeAll(async () => {
  const queries = Object.fromEntries(QUERIES.map((name) => [name, `${name} $revision $window`]));
  rig = await startRig({ internalApps: { prometheus: { url: prometheus.url, queries } } });
});
afterEach(() => rig.mend());
afterAll(() => Promise.all([rig?.close(), prometheus.close()]));

const CANARY = { canary: { steps: [10, 50], stepTime: { seconds: 1n } } };
const CANARY_STATES = [
  "starting",
  ...[0, 1].flatMap((step) => [`growing ${step}`, `canary ${step}`, `canary ${step} routed`]),
  "growing 2",
  "finishing",
  "none",
];

function stateOf({ metadata }): string {
  const { phase = "none", step, since } = JSON.parse(metadata.annotations["flyte.org/app-rollout"] ?? "{}");
  return [phase, step, since && phase === "canary" ? "routed" : undefined]
    .filter((part) => part !== undefined)
    .join(" ");
}

test.for([
  ["a canary under two replicas", "calm", CANARY, {}, CANARY_STATES, 2],
  ["a canary whose data planes are killed", "canary", CANARY, {}, CANARY_STATES, 2],
  ["one that also fails", "abort", CANARY, { script: CRASH }, ["starting", "aborting", "aborted"], 1],
  [
    "a failing replace whose data planes are killed",
    "replace",
    { replace: true },
    { script: CRASH },
    ["clearing", "replacing", "clearing", "restoring", "aborting", "aborted"],
    1,
  ],
])("%s goes through each state once", { timeout: 400_000 }, async ([, name, rollout, second, expected, winner]) => {
  const id = { project: "rollouts", domain: "dev", name };
  const kservice = `${name}-rollouts-dev`;
  const { admin, get } = rig.apis[0];
  const cluster = connectKubernetes({ namespace: tenantNamespace(id), kubeconfig: rig.kube.kubeconfig });
  await eventually(() => admin.deploy({ app: nodeApp(id) }));
  await eventually(async () => expect(phaseOf(await get(id))).toBe(Phase.ACTIVE));

  let { resourceVersion } = await cluster.list("services", {});
  using watch = collect(async function* ({ signal }) {
    // The API server ends each watch after a while.
    while (!signal.aborted)
      for await (const event of cluster.watch("services", {}, resourceVersion, signal)) {
        resourceVersion = event.object.metadata.resourceVersion;
        yield event;
      }
  });
  const states = () =>
    watch.messages
      .filter(({ object }) => object.metadata.name === kservice)
      .map(({ object }) => stateOf(object))
      .filter((state, at, all) => state !== (all[at - 1] ?? "none"));

  // Each pair of data planes gets one write through, and is killed while it sends the next.
  let writesLeft = name === "calm" ? Infinity : 1;
  for (const proxy of rig.proxies)
    proxy.intercept = ({ method, url }) =>
      method !== "GET" && url.includes(`/services/${kservice}`) && !url.includes("dryRun") && --writesLeft < 0;
  await admin.deploy({ app: nodeApp(id, { version: "2", ...second }), rollout });
  const killedIn = new Set();
  for (;;) {
    await eventually(() => expect(writesLeft < 0 || states().at(-1) === expected.at(-1)).toBe(true));
    if (writesLeft >= 0) break;
    await Promise.all(rig.dataPlanes.map((plane) => plane.stop("SIGKILL")));
    const state = stateOf(await cluster.get("services", kservice));
    if (state === expected.at(-1)) break;
    killedIn.add(state);
    writesLeft = 1;
    await Promise.all(rig.dataPlanes.map((plane) => plane.start()));
  }
  await rig.mend();

  await eventually(() => expect(states()).toEqual(expected));
  expect(killedIn).toEqual(new Set(name === "calm" ? [] : expected.slice(0, -1)));
  await eventually(async () => {
    expect(phaseOf(await get(id))).toBe(winner === 2 ? Phase.ACTIVE : Phase.FAILED);
    const { versions } = await admin.listVersions({ appId: id });
    expect(versions.map(({ trafficPercent }) => trafficPercent)).toEqual(winner === 2 ? [100, 0] : [0, 100]);
  });
});

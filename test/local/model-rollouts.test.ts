import { setImmediate as nextTurn } from "node:timers/promises";
import { Code, createClient } from "@connectrpc/connect";
import { KNATIVE } from "@flyte-apps/kube";
import { MemoryCluster } from "@flyte-apps/local-cluster";
import {
  AppAdminService,
  AppService,
  Status_DeploymentStatus as Phase,
  phaseOf,
  Rollout_Phase,
  Spec_DesiredState,
  verdictOf,
} from "@flyte-apps/shared/api";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { movableClock } from "../support/rollouts.ts";
import { laggingReplica } from "./model/planes.ts";
import { steppedKnative, variableOf } from "./model/stepped-knative.ts";

// One app in and out of rollouts, under two data planes that lag and are replaced, and a Knative that moves only when
// told. After every move, code on trial has no more traffic than it was given, and none is public that may not be.

const id = { project: "p", domain: "d", name: "web" };
const NAME = "web-p-d";
const ROLLOUT = "flyte.org/app-rollout";
const HOUR_MS = 3_600_000;
const canary = { steps: [10, 50], stepTime: { seconds: 3600n } };
const POLICIES = {
  plain: {},
  hold: { hold: true },
  canary: { canary },
  both: { hold: true, canary },
  replace: { replace: true },
};
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 2 });
const envOf = (app, key) => app.spec.appPayload.value.env.find((variable) => variable.key === key).value;
const refused = (error) =>
  [Code.NotFound, Code.FailedPrecondition].includes(error.code) ? undefined : Promise.reject(error);

async function play(beginsInCanary, moves) {
  const cluster = new MemoryCluster({ namespace: "flyte" });
  using clock = movableClock();
  const knative = steppedKnative(cluster, NAME);
  const replicas = [laggingReplica(cluster), laggingReplica(cluster)];
  await using _ = {
    [Symbol.asyncDispose]: async () => void (await Promise.all(replicas.map((replica) => replica.close()))),
  };
  const allReady = () =>
    eventually(() => expect(replicas.map((replica) => replica.unreadyReason())).toEqual([undefined, undefined]));
  const apps = (replica) => createClient(AppService, replicas[replica].transport);
  const admin = (replica) => createClient(AppAdminService, replicas[replica].transport);

  let codes = 0;
  const isPrivate = new Map();
  /** By code, the most traffic that it has been allowed. */
  const allowed = new Map();
  const release = (response) => response && allowed.set(envOf(response.app, "CODE"), 100);
  const setState = (replica, desiredState) =>
    apps(replica)
      .update({ app: { metadata: { id }, spec: { desiredState } } })
      .catch(refused);

  const MOVES = {
    async deploy({ replica, policy, fate, hidden }) {
      const code = String(++codes);
      const env = Object.entries({ CODE: code, FATE: fate }).map(([key, value]) => ({ key, value }));
      const spec = { appPayload: { case: "container", value: { image: "app:1", env } }, ingress: { private: hidden } };
      isPrivate.set(code, hidden);
      const answer = await admin(replica)
        .deploy({ app: { metadata: { id }, spec }, rollout: POLICIES[policy] })
        .catch(refused);
      allowed.set(code, answer?.rollout?.hold ? 0 : answer?.rollout?.canary ? 10 : 100);
    },
    async promote({ replica }) {
      const answer = await admin(replica).promote({ appId: id }).catch(refused);
      if (answer) allowed.set(envOf(answer.app, "CODE"), / 10% /.test(verdictOf(answer.app).message) ? 10 : 100);
    },
    /** A step's time passes. That allows one more step, however many replicas see it. */
    async tick() {
      const service = await cluster.get("services", NAME);
      if (!service) return;
      const { phase, since, revision, step } = JSON.parse(service.metadata.annotations[ROLLOUT] ?? "{}");
      const onTrial = phase === "canary" && since && (await cluster.get("revisions", revision));
      if (onTrial) allowed.set(variableOf(onTrial, "CODE"), canary.steps[step + 1] ?? 100);
      clock.skip(HOUR_MS);
      await cluster.patch("services", NAME, { metadata: { annotations: { time: String(Date.now()) } } });
    },
    abort: ({ replica }) => admin(replica).abort({ appId: id }).catch(refused),
    rollback: ({ replica }) => admin(replica).rollback({ appId: id }).catch(refused).then(release),
    restart: ({ replica }) => admin(replica).restart({ appId: id }).catch(refused),
    // A start runs the current version, whatever became of its rollout.
    stop: ({ replica }) => setState(replica, Spec_DesiredState.STOPPED).then(release),
    start: ({ replica }) => setState(replica, Spec_DesiredState.ACTIVE),
    delete: () => apps(0).delete({ appId: id }),
    async crash({ replica }) {
      replicas[replica].events.allow();
      await replicas[replica].close();
      replicas[replica] = laggingReplica(cluster);
      await allReady();
    },
    /** Knative's garbage collector at its keenest. */
    async collect() {
      const { spec, status } = (await cluster.get("services", NAME)) ?? {};
      const targets = [...(spec?.traffic ?? []), ...(status?.traffic ?? [])].map(({ revisionName }) => revisionName);
      const kept = [...targets, status?.latestReadyRevisionName, status?.latestCreatedRevisionName];
      for (const { metadata, status } of (await cluster.list("revisions", {})).items)
        if (status && !kept.includes(metadata.name)) await cluster.delete("revisions", metadata.name);
    },
    lag: ({ tickets }) => replicas[1].events.allow(tickets),
    async knative({ steps }) {
      for (let step = 0; step < steps; step++) await knative.step().then(checkTraffic);
    },
  };

  async function checkTraffic() {
    for (let turn = 0; turn < 4; turn++) await nextTurn();
    const { service, revisions } = await knative.routed();
    for (const revision of revisions) {
      const code = variableOf(revision, "CODE");
      if (!code) continue;
      const { percent } = service.status.traffic.find(({ revisionName }) => revisionName === revision.metadata.name);
      expect(percent, `the traffic of code ${code}`).toBeLessThanOrEqual(allowed.get(code));
      if (isPrivate.get(code))
        expect(service.metadata.labels, `the visibility of code ${code}`).toHaveProperty([KNATIVE.visibility]);
    }
  }

  async function checkEnd() {
    while (await knative.step()) await checkTraffic();
    const { app } = await apps(0).get({ identifier: { case: "appId", value: id } });
    const { rollout } = await admin(0).getRollout({ appId: id });
    const { service, revisions } = await knative.routed();
    const [code, told] = [envOf(app, "CODE"), verdictOf(app).message];
    const codesOf = (objects) => objects.map((object) => variableOf(object, "CODE")).filter(Boolean);
    const [routed, running] = [codesOf(revisions), codesOf(await knative.pods())];

    if (app.spec.desiredState === Spec_DesiredState.STOPPED)
      return expect([told, rollout, running]).toEqual(["Stopped.", undefined, []]);
    if (rollout?.phase === Rollout_Phase.ABORTED) {
      expect([phaseOf(app), told]).toEqual([Phase.FAILED, expect.stringContaining("has all the traffic")]);
      expect(rollout.oldVersion).toMatchObject({ trafficPercent: 100, readyReplicas: 1 });
      return expect(running).toEqual(routed);
    }
    if (envOf(app, "FATE") === "crash")
      return expect([phaseOf(app), rollout?.policy.canary]).toEqual([Phase.FAILED, undefined]);
    if (!rollout)
      return expect([phaseOf(app), routed, service.spec.traffic]).toEqual([Phase.ACTIVE, [code], undefined]);
    expect([Rollout_Phase.PREVIEW, Rollout_Phase.CANARY]).toContain(rollout.phase);
    expect([phaseOf(app), routed.length, routed[1]]).toEqual([Phase.DEPLOYING, 2, code]);
  }

  await allReady();
  const opening = [
    ["deploy", { replica: 0, policy: "plain", fate: "serves" }],
    ["knative", { steps: 4 }],
  ];
  // Chance alone seldom gets as far as a canary's step.
  const trial = [
    ["deploy", { replica: 0, policy: "canary", fate: "serves" }],
    ["knative", { steps: 8 }],
  ];
  for (const [name, args] of [...opening, ...(beginsInCanary ? trial : []), ...moves]) {
    await MOVES[name](args);
    await checkTraffic();
  }
  replicas[1].events.allow();
  if (await cluster.get("services", NAME)) await eventually(checkEnd);
}

const WEIGHTS = {
  deploy: 7,
  promote: 3,
  tick: 4,
  abort: 3,
  rollback: 2,
  restart: 1,
  stop: 1,
  start: 2,
  delete: 1,
  crash: 1,
  collect: 2,
  lag: 2,
  knative: 16,
};
const move = fc.tuple(
  fc.constantFrom(...Object.entries(WEIGHTS).flatMap(([name, weight]) => Array(weight).fill(name))),
  fc.record({
    replica: fc.constantFrom(0, 1),
    policy: fc.constantFrom(...Object.keys(POLICIES)),
    fate: fc.constantFrom("serves", "serves", "crash"),
    hidden: fc.constantFrom(true, false, false),
    tickets: fc.constantFrom(0, 1, Number.POSITIVE_INFINITY),
    steps: fc.constantFrom(1, 2, 6),
  }),
);

test(
  "no order of writes, crashes and Knative's steps gives a trial more traffic, or strands it",
  { timeout: 600_000 },
  () =>
    fc.assert(
      fc.asyncProperty(fc.boolean(), fc.noBias(fc.array(move, { minLength: 5, maxLength: 25, size: "max" })), play),
      {
        seed: 20261225,
        numRuns: Number(process.env.RUNS ?? 40),
        endOnFailure: true,
      },
    ),
);

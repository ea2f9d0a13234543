import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { create } from "@bufbuild/protobuf";
import { Code, createClient } from "@connectrpc/connect";
import { KNATIVE } from "@flyte-apps/kube";
import { MemoryCluster } from "@flyte-apps/local-cluster";
import {
  AppAdminService,
  AppSchema,
  AppService,
  phaseOf,
  Spec_DesiredState,
  Status_DeploymentStatusSchema,
  verdictOf,
} from "@flyte-apps/shared/api";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { inTenant } from "../support/tenants.ts";
import { laggingReplica } from "./model/planes.ts";
import { FATES, steppedKnative, variableOf } from "./model/stepped-knative.ts";

// One app, two data planes of which one lags, and a Knative that moves only when told. After every move, no code is
// public that may not be, and no acknowledged edit is lost. At the end, the status tells the truth.

const id = { project: "p", domain: "d", name: "web" };
const { ACTIVE, STOPPED } = Spec_DesiredState;
const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 2 });
const envOf = (app, key) => app.spec.appPayload.value.env.find((variable) => variable.key === key).value;
const isStopped = (app) => app.spec.desiredState === STOPPED;
const ignoring =
  (...codes) =>
  (error) =>
    codes.includes(error.code) ? undefined : Promise.reject(error);

async function play(moves) {
  const cluster = new MemoryCluster({ namespace: "flyte" });
  const knative = steppedKnative(inTenant(cluster), "web-p-d", { gpus: Number.POSITIVE_INFINITY });
  const replicas = [laggingReplica(cluster), laggingReplica(cluster)];
  await using _ = {
    [Symbol.asyncDispose]: async () => void (await Promise.all(replicas.map((replica) => replica.close()))),
  };
  await eventually(() => expect(replicas.map((replica) => replica.unreadyReason())).toEqual([undefined, undefined]));
  const apps = replicas.map(({ transport }) => createClient(AppService, transport));
  const admin = replicas.map(({ transport }) => createClient(AppAdminService, transport));

  /** The app as last acknowledged, and as an editor last read it. */
  let [current, opened] = [undefined, undefined];
  let codes = 0;
  const mayBePublic = new Set();
  const versions = new Map();

  function acknowledged(response) {
    if (!response) return;
    const { app } = response;
    if (!isDeepStrictEqual(app.spec, current?.spec) || app.metadata.revision !== current.metadata.revision)
      current = app;
    versions.set(app.metadata.revision, envOf(app, "CODE"));
    if (app.spec.ingress.private) mayBePublic.delete(envOf(app, "CODE"));
    else mayBePublic.add(envOf(app, "CODE"));
  }

  function newCode({ fate, isPrivate, stopped }, revision = 0n) {
    const env = Object.entries({ CODE: String(++codes), FATE: fate }).map(([key, value]) => ({ key, value }));
    const value = {
      image: "app:1",
      env,
      ports: [{ containerPort: 7000 }],
      resources: { limits: [{ name: 2, value: "1" }] },
    };
    const spec = {
      appPayload: { case: "container", value },
      ingress: { private: isPrivate },
      desiredState: stopped ? STOPPED : ACTIVE,
    };
    return create(AppSchema, { metadata: { id, revision }, spec });
  }

  const setState = (replica, desiredState) =>
    apps[replica].update({ app: { metadata: { id }, spec: { desiredState } } }).catch(ignoring(Code.NotFound));
  const MOVES = {
    deploy: (args) => apps[args.replica].create({ app: newCode(args) }),
    flip: ({ replica, isPrivate }) =>
      current &&
      admin[replica].deploy({
        makePublic: true,
        app: { ...current, spec: { ...current.spec, ingress: { ...current.spec.ingress, private: isPrivate } } },
      }),
    stop: ({ replica }) => setState(replica, STOPPED),
    start: ({ replica }) => setState(replica, ACTIVE),
    rollback: ({ replica }) =>
      admin[replica].rollback({ appId: id }).catch(ignoring(Code.NotFound, Code.FailedPrecondition)),
    async delete() {
      await apps[0].delete({ appId: id });
      current = undefined;
      for (const memory of [mayBePublic, versions]) memory.clear();
    },
    openEditor() {
      opened = current;
    },
    async saveWithPrecondition(args) {
      const state = opened
        ? { case: "lastUpdatedAt", value: opened.status.lastUpdatedAt }
        : { case: "absent", value: true };
      const call = admin[args.replica].deploy({ app: newCode(args), precondition: { state } });
      const response = await call.catch(ignoring(Code.Aborted, Code.NotFound, Code.AlreadyExists));
      expect(Boolean(response), "applied if and only if nothing happened since it was read").toBe(opened === current);
      return response;
    },
    async saveWithRevision(args) {
      if (!opened) return;
      const app = newCode(args, opened.metadata.revision);
      const response = await apps[args.replica].update({ app }).catch(ignoring(Code.Aborted, Code.NotFound));
      if (response) expect([Boolean(current), envOf(response.app, "CODE")]).toEqual([true, envOf(app, "CODE")]);
      if (response || !current || !args.stopped) return response;
      // The stop has won all the same, so this one writes nothing.
      expect((await inTenant(cluster).get("services", "web-p-d")).metadata.labels["flyte.org/app-stopped"]).toBe(
        "true",
      );
      return setState(0, STOPPED);
    },
    async askWebhook({ replica }) {
      const pod = {
        metadata: { labels: { "inject-flyte-secrets": "true" } },
        podSpec: { containers: [{ image: "app:1" }] },
      };
      const app = { metadata: { id }, spec: { appPayload: { case: "pod", value: pod } } };
      await expect(apps[replica].create({ app })).rejects.toMatchObject({ code: Code.InvalidArgument });
    },
    lag: ({ tickets }) => replicas[1].events.allow(tickets),
    async knative({ steps }) {
      for (let step = 0; step < steps; step++) await knative.step().then(checkExposure);
    },
  };

  async function checkExposure() {
    for (let turn = 0; turn < 4; turn++) await nextTurn();
    const { service, revisions } = await knative.routed();
    const isPublic = service && service.metadata.labels[KNATIVE.visibility] === undefined;
    for (const revision of isPublic ? revisions : [])
      expect(mayBePublic, "the code that is public").toContain(variableOf(revision, "CODE"));
    if (current && isStopped(current))
      expect([isPublic, JSON.stringify(service.spec).includes("gpu")]).toEqual([false, false]);
  }

  async function checkEnd() {
    while (await knative.step()) await checkExposure();
    const { app } = await apps[0].get({ identifier: { case: "appId", value: id } });
    const told = `${Status_DeploymentStatusSchema.value[phaseOf(app)].localName}: ${verdictOf(app).message}`;
    const {
      service,
      revisions: [revision],
    } = await knative.routed();
    const pods = (await knative.pods()).filter((pod) => variableOf(pod, "CODE"));
    if (isStopped(current)) return expect([told, pods]).toEqual(["STOPPED: Stopped.", []]);
    expect(told).toMatch(FATES[envOf(current, "FATE")]?.told ?? /^ACTIVE/);
    if (told.startsWith("ACTIVE"))
      expect(KNATIVE.visibility in service.metadata.labels).toBe(current.spec.ingress.private);
    if (told.startsWith("FAILED"))
      expect(/still serves|has all the traffic/.test(told)).toBe(Boolean(variableOf(revision, "CODE")));
  }

  for (const [name, args] of moves) {
    // Preconditions are times, and a new app has no earlier time to move on from.
    if (!current) await sleep(5);
    acknowledged(await MOVES[name](args));
    await checkExposure();
  }
  replicas[1].events.allow();
  if (!current) return;
  await eventually(checkEnd);
  await checkExposure();
  const kept = (await admin[1].listVersions({ appId: id })).versions.map(({ revision, app }) => [
    revision,
    envOf(app, "CODE"),
  ]);
  expect(kept).toEqual([...versions].reverse().slice(0, 20));
}

const WEIGHTS = {
  deploy: 6,
  flip: 2,
  stop: 2,
  start: 3,
  rollback: 1,
  delete: 1,
  openEditor: 2,
  saveWithPrecondition: 2,
  saveWithRevision: 2,
  askWebhook: 1,
  lag: 2,
  knative: 10,
};
const move = fc.tuple(
  fc.constantFrom(...Object.entries(WEIGHTS).flatMap(([name, weight]) => Array(weight).fill(name))),
  fc.record({
    replica: fc.constantFrom(0, 1),
    fate: fc.oneof(fc.constant("serves"), fc.constantFrom("crash", ...Object.keys(FATES))),
    isPrivate: fc.constantFrom(true, false, false),
    stopped: fc.constantFrom(true, false, false, false, false),
    tickets: fc.constantFrom(0, 1, Number.POSITIVE_INFINITY),
    steps: fc.constantFrom(1, 2, 5),
  }),
);

test(
  "no order of writes and Knative's steps exposes an app, loses an edit or hides a cause",
  { timeout: 600_000 },
  () =>
    fc.assert(fc.asyncProperty(fc.noBias(fc.array(move, { minLength: 5, maxLength: 25, size: "max" })), play), {
      seed: 20261225,
      numRuns: 60,
      endOnFailure: true,
    }),
);

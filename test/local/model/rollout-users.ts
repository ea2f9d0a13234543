import { fromJson } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { applyEdits, editApp, imageOf, isStopped, setRunning } from "@flyte-apps/client";
import { KNATIVE } from "@flyte-apps/kube";
import { type App, AppSchema, Rollout_Phase, Spec_DesiredState, stateOf, verdictOf } from "@flyte-apps/shared/api";
import * as fc from "fast-check";
import { ID } from "../../support/rollouts.ts";
import { TrafficOracle } from "./traffic-oracle.ts";

export const STEP_MS = 3_600_000;
const canary = { steps: [10, 50], stepTime: { seconds: BigInt(STEP_MS / 1000) } };
export const STRATEGIES = {
  atOnce: {},
  hold: { hold: true },
  canary: { canary },
  both: { hold: true, canary },
  replace: { replace: true },
};

const trialOf = (policy) => policy && { hold: policy.hold, steps: policy.canary?.steps };
const refused = (error) => (error.code === Code.FailedPrecondition ? undefined : Promise.reject(error));
/** An image stands for its code, whatever digest it is pinned to. */
export const codeOf = ({ spec }) => spec.containers[0].image.replace(/[:@].*/, "");
const codeIn = (app) => imageOf(app).replace(/:.*/, "");

/** Half of the requests to sick code fail. */
export const figuresFrom =
  (cluster) =>
  async (name, { end }) => {
    const revision = await cluster.get("revisions", name);
    const errors = revision && codeOf(revision).startsWith("sick") ? 50 : 0;
    return new Map([[end, { requests: 100, errors, latencyMs: 10 }]]);
  };

/** What people do to one app by the command line, the console and Flyte's SDK. Each tells the oracle. */
export function rolloutUsers(apiOf) {
  const oracle = new TrafficOracle();
  const privateCodes = new Set();
  /** The spec in the users' repository. */
  let file: App;
  let count = 0;

  const withMax = (app) => applyEdits(app, {}, { maxReplicas: 2 + ++count });

  /** The SDK names no strategy, and sends a Create. */
  async function send(app, strategy) {
    if (strategy === "sdk") return apiOf().apps.create({ app }).catch(refused);
    return apiOf().admin.deploy({ app, rollout: STRATEGIES[strategy], makePublic: true }).catch(refused);
  }

  async function sendAgain(app, strategy) {
    if (await send(app, strategy)) oracle.deployedAgain(codeIn(app), trialOf(STRATEGIES[strategy]));
  }

  const actions = {
    async deploy({ strategy, fate, hidden }) {
      const code = `${fate}${++count}`;
      const app = fromJson(AppSchema, {
        metadata: { id: ID },
        spec: {
          container: { image: `${code}:1`, env: [{ key: "FATE", value: fate }] },
          securityContext: { secrets: [{ key: "token", envVar: "TOKEN" }] },
          ingress: { private: hidden },
        },
      });
      const answer = await send(app, strategy === "sdk" ? undefined : strategy);
      if (!answer) return;
      file = app;
      if (hidden) privateCodes.add(code);
      oracle.deployed(code, trialOf(STRATEGIES[strategy] ?? answer.rollout) ?? {}, fate === "sick");
    },
    again: ({ strategy }) => sendAgain(file, strategy),
    resize: ({ strategy }) => sendAgain(withMax(file), strategy),
    edit: () => editApp(apiOf(), ID, withMax).catch(refused),
    /** From now on the name means this narrower secret. */
    async secret() {
      const secretSpec = { value: { case: "stringValue", value: "narrow" } };
      await apiOf()
        .secrets.createSecret({ id: { ...ID, name: "token" }, secretSpec })
        .catch((error) => error.code === Code.AlreadyExists || Promise.reject(error));
    },
    async promote({ flag }) {
      const answer = await apiOf().admin.promote({ appId: ID, skipCanary: flag }).catch(refused);
      if (answer) oracle.promoted(codeIn(answer.app), flag);
    },
    abort: () => apiOf().admin.abort({ appId: ID }).catch(refused),
    async rollback({ flag, back }) {
      const { versions } = await apiOf().admin.listVersions({ appId: ID });
      const revision = flag ? versions[back]?.revision : undefined;
      const answer = await apiOf().admin.rollback({ appId: ID, revision }).catch(refused);
      if (!answer) return;
      file = { ...answer.app, spec: { ...answer.app.spec, desiredState: Spec_DesiredState.ACTIVE } };
      oracle.rolledBackTo(codeIn(answer.app), revision !== undefined);
    },
    restart: () => apiOf().admin.restart({ appId: ID }).catch(refused),
    stop: () => setRunning(apiOf(), ID, false),
    /** The SDK starts an app by sending back what it got. */
    async start({ flag }) {
      if (!flag) return setRunning(apiOf(), ID, true);
      const app = await apiOf().get(ID);
      await apiOf().apps.update({ app: { ...app, spec: { ...app.spec, desiredState: Spec_DesiredState.ACTIVE } } });
    },
  };

  async function read() {
    const app = await apiOf().get(ID);
    const { rollout } = await apiOf().admin.getRollout({ appId: ID });
    return { app, rollout, told: `${stateOf(app)}: ${verdictOf(app).message}` };
  }

  return {
    oracle,
    actions,

    async open(policy) {
      const secretSpec = { value: { case: "stringValue", value: "wide" } };
      await apiOf().secrets.createSecret({ id: { name: "token" }, secretSpec });
      await actions.deploy({ strategy: "atOnce", fate: "good", hidden: false });
      await apiOf().admin.setRolloutPolicy({ appId: ID, policy: STRATEGIES[policy] });
    },

    /** Users look at the status, and from then on know of a failure. */
    async glance() {
      const { app, rollout } = await read();
      const isTakenBack = [Rollout_Phase.ABORTING, Rollout_Phase.ABORTED].includes(rollout?.phase);
      if (!isTakenBack && stateOf(app) !== "Failed") return;
      const { versions } = await apiOf().admin.listVersions({ appId: ID });
      const staying = versions.find(({ revision }) => revision === rollout?.oldVersion?.revision);
      if (!staying || codeIn(staying.app) !== codeIn(app)) oracle.failed(codeIn(app));
    },

    /** Returns the shares by code. */
    check({ service, revisions }, isSettled = false) {
      const shares = new Map();
      for (const { revisionName, percent, tag } of service.status?.traffic ?? []) {
        const revision = revisions.find(({ metadata }) => metadata.name === revisionName);
        if (!revision || revision.metadata.labels["flyte.org/app-stopped"] || (!percent && !tag)) continue;
        const code = codeOf(revision);
        if (percent) shares.set(code, (shares.get(code) ?? 0) + percent);
        if (privateCodes.has(code) && !service.metadata.labels[KNATIVE.visibility])
          throw new Error(`the private code ${code} can be reached from outside`);
      }
      oracle.routed(shares, isSettled);
      return shares;
    },

    /** With nothing left to do, an app is at rest or waits for a person or the clock. Returns what it says. */
    async checkAtRest(shares) {
      const { app, rollout, told } = await read();
      const waits = [Rollout_Phase.PREVIEW, Rollout_Phase.CANARY, Rollout_Phase.SETTLING].includes(rollout?.phase);
      const isRight = isStopped(app)
        ? shares.size === 0
        : {
            Active: shares.get(codeIn(app)) === 100,
            Deploying: waits && shares.size > 0,
            Failed: rollout
              ? rollout.phase === Rollout_Phase.ABORTED && shares.size === 1
              : codeIn(app).startsWith("crash"),
          }[stateOf(app)];
      if (!isRight) throw new Error(`it rests at "${told}", with the traffic at ${JSON.stringify([...shares])}`);
    },
  };
}

const USERS_WEIGHTS = {
  deploy: 7,
  again: 2,
  resize: 2,
  edit: 3,
  secret: 1,
  promote: 3,
  abort: 3,
  rollback: 2,
  restart: 2,
  stop: 2,
  start: 3,
};

/** Users' actions, and the world's own by their weights. `rounds` says how far things move on after each. */
export function sequences(worldWeights) {
  const names = Object.entries({ ...USERS_WEIGHTS, ...worldWeights }).flatMap(([name, weight]) =>
    Array(weight).fill(name),
  );
  const move = fc.record({
    name: fc.constantFrom(...names),
    strategy: fc.constantFrom("sdk", "sdk", "none", ...Object.keys(STRATEGIES)),
    fate: fc.constantFrom("good", "good", "sick", "crash"),
    hidden: fc.constantFrom(true, false, false, false),
    flag: fc.boolean(),
    back: fc.constantFrom(1, 2, 3),
    rounds: fc.constantFrom(0, 0, 1, 2, 3, 5, 8, 30, 30),
  });
  const policy = fc.constantFrom("atOnce", "atOnce", ...Object.keys(STRATEGIES));
  return fc.noBias(fc.tuple(policy, fc.array(move, { minLength: 4, maxLength: 12, size: "max" })));
}

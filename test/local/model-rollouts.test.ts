import { MemoryCluster } from "@flyte-apps/local-cluster";
import * as fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { NAME } from "../support/rollouts.ts";
import { figuresFrom, rolloutUsers, STEP_MS, sequences } from "./model/rollout-users.ts";
import { steppedKnative } from "./model/stepped-knative.ts";
import { steppedPlane } from "./model/stepped-plane.ts";

// One app under users' writes, failures of its own and restarts of ours. After each of Knative's steps, the oracle
// checks that no code has more traffic than it was allowed.

const MAX_ROUNDS = 100;
const LAGS = ["services", "revisions", "pods"];

const move = (name, rest = {}) => ({ name, strategy: "sdk", fate: "good", hidden: true, back: 1, rounds: 0, ...rest });
/** Sequences that only a long run comes to. */
const ONCE_WRONG = [
  [
    [
      "atOnce",
      [
        move("lag", { back: 2 }),
        move("deploy", { fate: "crash", rounds: 30 }),
        ...["restart", "start", "wait", "mend"].map((name) => move(name)),
      ],
    ],
  ],
];

async function play([policy, moves]) {
  let now = Date.UTC(2027, 0);
  Date.now = () => now;
  const cluster = new MemoryCluster({ namespace: "flyte", historyLimit: 1 });
  const knative = steppedKnative(cluster, NAME);
  let plane = steppedPlane(cluster, figuresFrom(cluster));
  let lagging: string | undefined;
  const users = rolloutUsers(() => plane.api);

  /** Returns whether things have come to rest. */
  async function moveOn(rounds) {
    for (let round = 0; round < rounds; round++) {
      now += 10;
      const hasKnativeMoved = await knative.step();
      if (hasKnativeMoved) users.check(await knative.routed());
      await plane.look(lagging);
      if (!(await plane.step()) && !hasKnativeMoved) return true;
      if (lagging && round > 3) lagging = undefined;
    }
    return false;
  }

  async function settle() {
    lagging = undefined;
    expect(await moveOn(MAX_ROUNDS), "it comes to rest").toBe(true);
    await users.glance();
    const shares = users.check(await knative.routed(), true);
    await users.checkAtRest(shares);
    return shares;
  }

  const events = {
    wait() {
      now += STEP_MS;
      users.oracle.waited();
    },
    /** What made pods crash is mended, so a version that failed could now serve. */
    mend: () => knative.mend(),
    collect: () => knative.collectGarbage(),
    lag({ back }) {
      lagging = LAGS[back - 1];
    },
    async crash() {
      plane = steppedPlane(cluster, figuresFrom(cluster));
      await plane.look();
    },
  };

  await users.open(policy);
  await moveOn(MAX_ROUNDS);
  for (const move of moves) {
    await (users.actions[move.name] ?? events[move.name])(move);
    await moveOn(move.rounds);
    await plane.look(lagging === "services" ? undefined : lagging);
    await users.glance();
  }

  const before = await settle();
  await users.actions.stop();
  await moveOn(moves[0].rounds);
  await users.actions.start({});
  const after = await settle();
  if (before.size > 0) expect(after.size, "a stop and a start leave it up").toBeGreaterThan(0);
}

test("no sequence gives code that was held or has failed more than its trial, or strands an app", {
  timeout: 3_000_000,
}, () => {
  const realNow = Date.now;
  onTestFinished(() => {
    Date.now = realNow;
  });
  const runs = sequences({ wait: 4, mend: 1, collect: 1, lag: 2, crash: 1 });
  const numRuns = Number(process.env.RUNS ?? 500);
  return fc.assert(fc.asyncProperty(runs, play), { seed: 20261230, numRuns, examples: ONCE_WRONG });
});

import { setImmediate as nextLoop } from "node:timers/promises";
import { createApi } from "@flyte-apps/client";
import { MemoryCluster } from "@flyte-apps/local-cluster";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { movableClock, NAME } from "../support/rollouts.ts";
import { inTenant } from "../support/tenants.ts";
import { laggingReplica } from "./model/planes.ts";
import { figuresFrom, rolloutUsers, STEP_MS, sequences } from "./model/rollout-users.ts";
import { steppedKnative } from "./model/stepped-knative.ts";

// The users and the oracle of model-rollouts.test.ts, against two whole data planes that race each other. One of them
// lags, and either is replaced.

const eventually = (check) => vi.waitFor(check, { timeout: 20_000, interval: 2 });

async function play([policy, moves]) {
  const cluster = new MemoryCluster({ namespace: "flyte" });
  using clock = movableClock();
  const knative = steppedKnative(inTenant(cluster), NAME);
  const start = () => laggingReplica(cluster, { figures: figuresFrom(inTenant(cluster)) });
  const replicas = [start(), start()];
  await using _ = {
    [Symbol.asyncDispose]: async () => void (await Promise.all(replicas.map((replica) => replica.close()))),
  };
  const allReady = () =>
    eventually(() => expect(replicas.map((replica) => replica.unreadyReason())).toEqual([undefined, undefined]));
  const users = rolloutUsers(() => createApi(replicas[0].transport, 20_000));

  async function step() {
    const hasMoved = await knative.step();
    for (let loop = 0; loop < 4; loop++) await nextLoop();
    users.check(await knative.routed());
    return hasMoved;
  }

  const settle = () =>
    eventually(async () => {
      while (await step());
      await users.checkAtRest(users.check(await knative.routed(), true));
    });

  const events = {
    async wait() {
      users.oracle.waited();
      clock.skip(STEP_MS);
      // Timers do not move with the clock, so a change has the reconcilers look again.
      await inTenant(cluster).patch("services", NAME, { metadata: { annotations: { time: String(Date.now()) } } });
    },
    collect: () => knative.collectGarbage(),
    lag: ({ back }) => replicas[1].events.allow([0, 1, Number.POSITIVE_INFINITY][back - 1]),
    async crash({ flag }) {
      const at = Number(flag);
      replicas[at].events.allow();
      await replicas[at].close();
      replicas[at] = start();
      await allReady();
    },
  };

  await allReady();
  await users.open(policy);
  await settle();
  for (const move of moves) {
    await (users.actions[move.name] ?? events[move.name])(move);
    for (let round = 0; round < move.rounds; round++) await step();
    await users.glance();
  }
  replicas[1].events.allow();
  await settle();
}

test("two replicas that race give a trial no more traffic, and do not strand it", { timeout: 600_000 }, () =>
  fc.assert(fc.asyncProperty(sequences({ wait: 4, collect: 2, lag: 3, crash: 1 }), play), {
    seed: 20261225,
    numRuns: Number(process.env.RUNS ?? 30),
    endOnFailure: true,
  }),
);

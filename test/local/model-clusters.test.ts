import { setTimeout as sleep } from "node:timers/promises";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { Code, createClient } from "@connectrpc/connect";
import { FleetService, Spec_DesiredState } from "@flyte-apps/shared/api";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { PATIENCE, startFleet } from "../support/fleet.ts";
import { ownersAmong, storedCopies } from "../support/stored-copies.ts";

const POOLS = { home: ["default"], east: ["default"], west: ["default"] };
const CLUSTERS = Object.keys(POOLS);
const NAMES = ["a", "b", "c"];
const EXPECTED = [Code.Unavailable, Code.Aborted, Code.NotFound, Code.FailedPrecondition, Code.Canceled];
const idOf = (name) => ({ project: "ml", domain: "dev", name });
const versionIn = (app) => Number(app.spec.appPayload.value.image.split(":")[1]);
/** Stopped, as no Knative runs here. Its move takes the same steps, and waits for no pod. */
const app = (name, version) => ({
  metadata: { id: idOf(name) },
  spec: {
    appPayload: { case: "container", value: { image: `app:${version}` } },
    desiredState: Spec_DesiredState.STOPPED,
  },
});

/** Two hubs over three clusters. Calls run in the background, and each app has one writer and any number of movers. */
async function startWorld() {
  const { clusters, startHub } = await startFleet(POOLS);
  const hubs = [await startHub(), await startHub()];
  const violations = [];
  const calls = [];
  const apps = Object.fromEntries(NAMES.map((name) => [name, { sent: 0, acknowledged: [], isBusy: false }]));
  const attempt = (call) =>
    call.then(
      () => true,
      (error) => void (EXPECTED.includes(error.code) || violations.push(String(error))),
    );

  async function checkOwners() {
    for (const name of NAMES) {
      const copies = await storedCopies(clusters, name);
      const owners = ownersAmong(copies);
      const isKnown = apps[name].acknowledged.length > 0;
      if (owners.length > 1 || (isKnown && owners.length === 0))
        violations.push(`${name} has the copies ${JSON.stringify(copies)}`);
    }
  }

  const moves = {
    deploy({ hub, name }) {
      const state = apps[name];
      if (state.isBusy || state.sent >= 15) return;
      const version = ++state.sent;
      state.isBusy = true;
      // The first deploy races with its twin at the other hub.
      const through = version === 1 ? hubs : [hubs[hub]];
      const sent = Promise.all(through.map(({ apps }) => attempt(apps.create({ app: app(name, version) }))));
      calls.push(
        sent.then((outcomes) => {
          if (outcomes.includes(true)) state.acknowledged.push(version);
          state.isBusy = false;
        }),
      );
    },
    move({ hub, name, cluster }) {
      const request = { appId: idOf(name), cluster, linger: durationFromMs(1000) };
      calls.push(attempt(createClient(FleetService, hubs[hub].transport).moveToCluster(request)));
    },
    get({ hub, name }) {
      const least = apps[name].acknowledged.at(-1);
      const isMissing = ({ code }) => code === Code.NotFound && violations.push(`${name} was reported missing`);
      if (least) calls.push(hubs[hub].get(idOf(name)).catch(isMissing));
    },
    cut: ({ cluster }) => cluster !== "home" && clusters[cluster].link.set("cut"),
    mend: () => CLUSTERS.forEach((cluster) => void clusters[cluster].link.set("up")),
    loseAnswer({ cluster, skip }) {
      let left = skip;
      clusters[cluster].link.losesAnswers = ({ idempotency }) => !idempotency && left-- === 0;
    },
    async restartHub({ hub }) {
      moves.mend();
      await hubs[hub].close();
      hubs[hub] = await startHub();
    },
  };

  async function verify() {
    moves.mend();
    await Promise.all(calls);
    await vi.waitFor(async () => {
      for (const name of NAMES.filter((name) => apps[name].acknowledged.length > 0)) {
        expect(
          (await storedCopies(clusters, name)).map(({ phase = "PHASE_FAILED" }) => phase),
          name,
        ).toEqual(["PHASE_FAILED"]);
        const { acknowledged } = apps[name];
        for (const hub of hubs) {
          const { versions } = await hub.admin.listVersions({ appId: idOf(name) });
          expect(versions.map(({ app }) => versionIn(app))).toEqual(expect.arrayContaining(acknowledged));
          expect(versionIn(await hub.get(idOf(name)))).toBeGreaterThanOrEqual(acknowledged.at(-1));
        }
      }
    }, PATIENCE);
    expect(violations).toEqual([]);
  }

  const transfers = () => hubs[0].fleet.mirror.records.values().reduce((sum, { transfers = 0 }) => sum + transfers, 0);
  return { moves, checkOwners, verify, transfers };
}

const WEIGHTS = { deploy: 8, move: 10, get: 6, cut: 1, mend: 4, loseAnswer: 3, restartHub: 1 };
const step = fc.record({
  move: fc.constantFrom(...Object.entries(WEIGHTS).flatMap(([name, weight]) => Array(weight).fill(name))),
  hub: fc.constantFrom(0, 1),
  name: fc.constantFrom(...NAMES),
  cluster: fc.constantFrom(...CLUSTERS),
  skip: fc.nat(4),
  pauseMs: fc.constantFrom(0, 0, 1, 5, 20, 100),
});

test.for([1, 2, 3, 4])(
  "through cuts, restarts and racing hubs, an app has one owner and loses no version (seed %i)",
  { timeout: 120_000 },
  async (seed) => {
    const world = await startWorld();
    for (const { move, pauseMs, ...args } of await fc.sample(fc.noBias(step), { seed, numRuns: 200 })) {
      await world.moves[move](args);
      await sleep(pauseMs);
      await world.checkOwners();
    }
    await world.verify();
    expect(world.transfers()).toBeGreaterThan(0);
  },
);

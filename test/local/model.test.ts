import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { NAMES, startWorld, type World } from "./model/world.ts";

/** Longer than the first pause before a feed or an informer connects again. */
const RECONNECT_MS = 110;
const PATIENCE = { timeout: 30_000 };

const MOVES = {
  write: (world: World, { plane, name, kind }) => world.write(plane, name, kind),
  get: (world: World, { plane, name }) => world.get(plane, name),
  list: (world: World, { plane }) => world.list(plane),
  watch: (world: World, { plane }) => world.watch(plane),
  route: ({ planes }: World, { plane, replica }) => Object.assign(planes[plane].link, { callsGoTo: replica }),
  lag: ({ replicas }: World, { replica, tickets }) => replicas[replica].events.allow(tickets),
  delayFeed: ({ planes }: World, { plane, tickets }) => planes[plane].link.feedMessages.allow(tickets),
  slowAnswer({ planes }: World, { plane }) {
    planes[plane].link.slowAnswers.allow(0);
    planes[plane].link.mishaps.push("slow");
  },
  deliverAnswers: ({ planes }: World, { plane }) => planes[plane].link.slowAnswers.allow(),
  loseAnswer: ({ planes }: World, { plane }) => planes[plane].link.mishaps.push("lost"),
  cutFeed({ planes }: World, { plane }) {
    planes[plane].link.feedDials.allow(0);
    planes[plane].link.feedCable.abort();
  },
  async moveFeed({ planes }: World, { plane, replica }) {
    const { link } = planes[plane];
    link.feedComesFrom = replica;
    link.feedCable.abort();
    for (const gate of [link.feedDials, link.feedMessages]) gate.allow();
    await sleep(RECONNECT_MS);
  },
  async compact({ replicas }: World, { replica }) {
    replicas[replica].expireWatch = true;
    replicas[replica].events.allow();
    await sleep(RECONNECT_MS);
  },
};

type Move = [name: keyof typeof MOVES, args: object];

async function play(moves: Move[]): Promise<void> {
  await using world = await startWorld();
  for (const [name, args] of moves) {
    await world.settle();
    await MOVES[name](world, { plane: 0, name: "a", kind: "stop", tickets: 0, ...args });
  }
  await world.settle();
  await world.verify();
}

const WEIGHTS = {
  write: 10,
  get: 14,
  list: 4,
  route: 5,
  lag: 4,
  delayFeed: 3,
  watch: 2,
  slowAnswer: 2,
  deliverAnswers: 2,
};
const move = fc.tuple(
  fc.constantFrom(...Object.keys(MOVES).flatMap((name) => Array(WEIGHTS[name] ?? 1).fill(name))),
  fc.record({
    plane: fc.constantFrom(0, 0, 1),
    replica: fc.constantFrom(0, 1),
    name: fc.constantFrom(NAMES[0], ...NAMES),
    kind: fc.constantFrom("stop", "stop", "delete", "run"),
    tickets: fc.constantFrom(0, 0, 1, Number.POSITIVE_INFINITY),
  }),
);

test.concurrent.for([1, 2, 3, 4])(
  "no read goes back or predates a write, and all end on the truth (seed %i)",
  { timeout: 600_000 },
  (seed) =>
    fc.assert(fc.asyncProperty(fc.noBias(fc.array(move, { minLength: 10, maxLength: 70, size: "max" })), play), {
      seed,
      numRuns: 30,
      endOnFailure: true,
    }),
);

// Orders too narrow for a short random search to meet.
test.for<[string, Move[]]>([
  [
    "a Get does not share a call that left before a newer List",
    [
      ["lag", { replica: 1 }],
      ["moveFeed", { replica: 1 }],
      ["write", { plane: 1 }],
      ["get", {}],
      ["slowAnswer", {}],
      ["get", {}],
      ["write", { plane: 1, kind: "delete" }],
      ["write", { plane: 1, name: "b" }],
      ["compact", { replica: 1 }],
      ["list", {}],
      ["get", {}],
      ["deliverAnswers", {}],
    ],
  ],
  [
    "a Watch does not replay the life of an app that a Get has shown to be gone",
    [
      ["lag", { replica: 1 }],
      ["moveFeed", { replica: 1 }],
      ["lag", { replica: 0 }],
      ["route", { replica: 1 }],
      ["write", {}],
      ["route", { replica: 0 }],
      ["write", { plane: 1, kind: "delete" }],
      ["compact", { replica: 0 }],
      ["get", {}],
      ["watch", {}],
      ["lag", { replica: 1, tickets: 1 }],
    ],
  ],
])("%s", ([, moves]) => play(moves));

test("the feed leaves a replica that stands still behind the floor", async () => {
  await using world = await startWorld();
  const { link, feed } = world.planes[0];
  await vi.waitFor(() => expect(feed.hasSynced).toBe(true), PATIENCE);
  world.replicas[0].events.allow(0);
  Object.assign(link, { callsGoTo: 1, feedComesFrom: 1 });
  world.write(0, "a", "stop");
  await vi.waitFor(() => expect(feed.mirror.records.size).toBe(1), PATIENCE);
});

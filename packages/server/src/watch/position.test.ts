import * as fc from "fast-check";
import { expect, test } from "vitest";
import { covers, formatPosition, later, parsePosition } from "./position.ts";

const SEEDED = { seed: 4, numRuns: 1000 };
const version = fc.bigInt({ min: 0n, max: 2n ** 63n });
const positions = fc.array(fc.record({ version, newest: version, count: fc.integer({ min: -1 }) }), { maxLength: 4 });
/** A write to some other collection moves the version on and changes nothing here. */
const histories = fc.array(fc.tuple(fc.constantFrom("put", "delete", "elsewhere"), fc.constantFrom("a", "b", "c")), {
  maxLength: 10,
});

/** A reader that listed at one version and has watched up to a later one. */
function read(history, [listedAt, watchedTo]) {
  const objects = new Map();
  let newest = 0;
  for (const [index, [action, name]] of history.slice(0, watchedTo).entries()) {
    if (action === "put") objects.set(name, index + 1);
    const changed = action === "put" || (action === "delete" && objects.delete(name));
    if (index + 1 === listedAt) newest = Math.max(0, ...objects.values());
    if (index + 1 > listedAt && changed) newest = index + 1;
  }
  return { objects, position: [{ version: BigInt(watchedTo), newest: BigInt(newest), count: objects.size }] };
}

const twoReaders = histories.chain((history) => {
  const reader = fc.tuple(fc.nat(history.length), fc.nat(history.length)).map((versions) =>
    read(
      history,
      versions.toSorted((a, b) => a - b),
    ),
  );
  return fc.tuple(reader, reader);
});

test("a reader covers another only if it is further on or holds the very same objects", async () => {
  let coveredFromBehind = 0;
  await fc.assert(
    fc.property(twoReaders, ([have, need]) => {
      const covered = covers(have.position, need.position);
      if (have.position[0].version >= need.position[0].version) return covered;
      if (covered) expect(have.objects).toEqual(need.objects);
      coveredFromBehind += Number(covered);
      return true;
    }),
    SEEDED,
  );
  expect(coveredFromBehind).toBeGreaterThan(20);
});

test("a write's mark, which has no count, is covered only from its version on", () => {
  const written = parsePosition("7:7:-1");
  expect(["6:6:1", "7:7:1", "9:3:0", ""].map((text) => covers(parsePosition(text), written))).toEqual([
    false,
    true,
    true,
    false,
  ]);
});

test("every collection must be covered", () => {
  expect(covers(parsePosition("9:9:1,4:4:1"), parsePosition("5:5:1,6:6:1"))).toBe(false);
});

test("the later of two covers both, and is the same object when nothing is added", async () => {
  await fc.assert(
    fc.property(positions, positions, (a, b) => {
      const both = later(a, b);
      return covers(both, a) && covers(both, b) && later(both, a) === both && later(both, b) === both;
    }),
    SEEDED,
  );
});

test("a position survives its text form, and other text is no position", async () => {
  await fc.assert(
    fc.property(positions, (position) => void expect(parsePosition(formatPosition(position))).toEqual(position)),
    SEEDED,
  );
  expect([null, "", "soon", "1:2"].flatMap(parsePosition)).toEqual([]);
});

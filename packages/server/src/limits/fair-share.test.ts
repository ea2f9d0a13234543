import * as fc from "fast-check";
import { expect, test } from "vitest";
import { FairShare } from "./fair-share.ts";

function setUp(total) {
  const share = new FairShare(total);
  const evicted = [];
  const hold = (name, amount) => {
    const holding = share.open(name[0], () => evicted.push(name));
    holding.resize(amount);
    return holding;
  };
  return { share, evicted, hold };
}

test("one caller may use it all, and then gives way to others, oldest first, until they are level", () => {
  const { share, evicted, hold } = setUp(4);
  for (const name of ["a1", "a2", "a3", "a4"]) hold(name, 1);
  expect([evicted, share.hasRoomFor("a", 1), share.hasRoomFor("b", 1)]).toEqual([[], false, true]);
  for (const name of ["b1", "b2"]) hold(name, 1);
  expect([evicted, share.hasRoomFor("b", 1), share.hasRoomFor("c", 1)]).toEqual([["a1", "a2"], false, true]);
});

test("among callers who look alike, what has been held longest goes first", () => {
  const { evicted, hold } = setUp(10);
  const flowing = hold("a flowing", 2);
  hold("a stalled", 5);
  flowing.resize(0);
  flowing.resize(2);
  hold("a new", 4);
  expect(evicted).toEqual(["a stalled"]);
});

test("the total is never passed, only the largest caller loses, and all comes back", () => {
  const steps = fc.array(fc.tuple(fc.nat(11), fc.nat(60)), { size: "medium" });
  const property = fc.property(steps, (resizes) => {
    const share = new FairShare(100);
    const amounts = Array(12).fill(0);
    const evicted = new Set();
    const totalOf = (caller) => amounts.reduce((sum, amount, at) => (at % 3 === caller ? sum + amount : sum), 0);
    const holdings = amounts.map((_, at) =>
      share.open(String(at % 3), () => {
        expect(totalOf(at % 3)).toBe(Math.max(...[0, 1, 2].map(totalOf)));
        evicted.add(at);
        amounts[at] = 0;
      }),
    );
    for (const [at, amount] of resizes) {
      if (!evicted.has(at)) amounts[at] = amount;
      holdings[at].resize(amount);
      expect(share.used).toBe(totalOf(0) + totalOf(1) + totalOf(2));
      expect(share.used).toBeLessThanOrEqual(100);
    }
    for (const holding of holdings) holding.resize(0);
    expect(share.used).toBe(0);
  });
  fc.assert(property, { seed: 1 });
});

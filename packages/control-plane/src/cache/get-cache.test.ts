import { setImmediate as nextTurn } from "node:timers/promises";
import { create, fromBinary, fromJsonString } from "@bufbuild/protobuf";
import { Code, ConnectError } from "@connectrpc/connect";
import { parsePosition } from "@flyte-apps/server";
import { appKey, unavailable } from "@flyte-apps/shared";
import { GetResponseSchema, Status_DeploymentStatus as Phase, Spec_DesiredState as Want } from "@flyte-apps/shared/api";
import { expect, test, vi } from "vitest";
import { GetCache } from "./get-cache.ts";

const id = { project: "p", domain: "d", name: "a" };
const key = appKey(id);

function answer({ revision = 1n, phases = [Phase.ACTIVE], desiredState = Want.ACTIVE, message = "" } = {}) {
  const conditions = phases.map((deploymentStatus) => ({ deploymentStatus, message }));
  return create(GetResponseSchema, {
    app: { metadata: { id, revision }, spec: { desiredState }, status: { conditions } },
  });
}

/** A cache whose calls wait in `calls` for the test to answer them. */
function setUp(options = {}) {
  const calls = [];
  const fetch = () => calls[calls.push(Promise.withResolvers()) - 1].promise;
  const cache = new GetCache({ ttlMs: 3_600_000, maxBytes: 2 ** 20, fetch, mayKeep: () => true, ...options });
  function fill(response, name = id.name) {
    const loading = cache.load({ ...id, name });
    calls.at(-1).resolve(response);
    return loading;
  }
  return { cache, calls, fill };
}

test("holds an answer in both encodings", async () => {
  const { cache, fill } = setUp();
  await fill(answer());
  const { binary, json } = cache.peek(key);
  expect(fromBinary(GetResponseSchema, binary)).toEqual(answer());
  expect(fromJsonString(GetResponseSchema, new TextDecoder().decode(json))).toEqual(answer());
});

test("drops an answer at its TTL, however often it is read", async () => {
  const { cache, fill } = setUp({ ttlMs: 100 });
  const started = performance.now();
  await fill(answer());
  expect(cache.size).toBe(1);
  await vi.waitFor(() => expect(cache.peek(key)).toBeUndefined(), { interval: 5, timeout: 10_000 });
  expect(performance.now() - started).toBeGreaterThanOrEqual(100);
});

test.for([
  ["active", { phases: [Phase.ACTIVE] }, 1],
  ["failed", { phases: [Phase.FAILED] }, 1],
  ["stopped", { phases: [Phase.STOPPED], desiredState: Want.STOPPED }, 1],
  ["pending", { phases: [Phase.PENDING] }, 0],
  ["deploying", { phases: [Phase.ACTIVE, Phase.DEPLOYING] }, 0],
  ["starting", { phases: [Phase.STOPPED, Phase.ACTIVE] }, 0],
])("keeps an app only if its state is settled: %s", async ([, state, size]) => {
  const { cache, fill } = setUp();
  expect(await fill(answer(state))).toEqual(answer(state));
  expect(cache.size).toBe(size);
});

test("keeps nothing whose next change it might not hear of", async () => {
  const { cache, fill } = setUp({ mayKeep: () => false });
  await fill(answer());
  expect(cache.size).toBe(0);
});

test("stays within its size by dropping the least recently read", async () => {
  const { cache, fill } = setUp({ maxBytes: 25_000 });
  const large = answer({ message: "x".repeat(5000) });
  await fill(large, "a");
  await fill(large, "b");
  cache.peek(key);
  await fill(large, "c");
  await fill(answer({ message: "x".repeat(25_000) }), "huge");
  expect(["a", "b", "c", "huge"].filter((name) => cache.peek(appKey({ ...id, name })))).toEqual(["a", "c"]);
});

test("concurrent misses share one call, and its failure is not kept", async () => {
  const { cache, calls, fill } = setUp();
  const loads = Promise.allSettled([cache.load(id), cache.load(id), cache.load(id)]);
  calls[0].reject(new ConnectError("none", Code.NotFound));
  expect((await loads).map(({ reason }) => reason.code)).toEqual(Array(3).fill(Code.NotFound));
  expect(calls).toHaveLength(1);
  expect(await fill(answer())).toEqual(answer());
});

test.for(["invalidate", "clear"])("a slow read is neither kept nor shared after %s", async (method) => {
  const { cache, calls } = setUp();
  const slow = cache.load(id);
  cache[method](key);
  const later = Promise.all([cache.load(id), cache.load(id)]);
  calls[0].resolve(answer());
  expect(await slow).toEqual(answer());
  await nextTurn();
  expect([cache.size, calls.length]).toEqual([0, 2]);
  calls[1].resolve(answer({ revision: 2n }));
  expect(await later).toEqual(Array(2).fill(answer({ revision: 2n })));
});

test("a call is not shared with those who come after the floor has risen", async () => {
  let floor = parsePosition("1:1:1");
  const { cache, calls } = setUp({ floor: () => floor });
  cache.load(id);
  floor = parsePosition("2:2:1");
  const later = cache.load(id);
  calls[0].resolve(answer());
  await nextTurn();
  calls[1].resolve(answer({ revision: 2n }));
  expect(await later).toEqual(answer({ revision: 2n }));
});

test("those in line behind a call that ends in Unavailable do not wait for a second", async () => {
  const { cache, calls } = setUp();
  const first = cache.load(id);
  cache.invalidate(key);
  const loads = Promise.allSettled([first, cache.load(id)]);
  calls[0].reject(unavailable("stalled"));
  expect((await loads).map(({ reason }) => reason.code)).toEqual([Code.Unavailable, Code.Unavailable]);
  expect(calls).toHaveLength(1);
});

import { expect, test } from "vitest";
import { withHungRequests } from "./hung-requests.ts";
import { errorPercent, judgeFigures } from "./judge-figures.ts";

const canary = { steps: [10], stepMs: 60_000, maxErrorPercent: 5, maxLatencyRatio: 2, minRequests: 20 };
const had = (requests, errors = 0, latencyMs = 100) => ({ requests, errors, latencyMs });
const failed = (requests, failures) => ({ ...had(requests), failures });
const open = (figures, count, ageMs) => ({ ...figures, open: [{ count, ageMs }] });
const answerOf = (old, own) => ({
  figures: { old: old && withHungRequests(old, old), new: own && withHungRequests(own, old) },
});
const judge = (answers, isOver = true) => judgeFigures({ answers }, canary, 10, isOver);
const nameOf = (judgement) => judgement.lacks ?? Object.keys(judgement)[0];

const [HEALTHY, FAULT, WAIT] = ["isHealthy", "fault", "fewRequests"];

test.for([
  ["equal figures", had(900), had(100), HEALTHY, HEALTHY],
  ["errors at the limit", had(900, 90), had(100, 15), HEALTHY, HEALTHY],
  ["errors over it", had(900, 90), had(100, 16), FAULT, FAULT],
  ["just enough requests", had(900), had(20), HEALTHY, HEALTHY],
  ["too few, though all fail", had(900), had(19, 19), WAIT, WAIT],
  ["no requests", had(900), undefined, WAIT, WAIT],
  ["errors while the old version's figures are missing", undefined, had(100, 10), WAIT, FAULT],
  ["errors beside one failed request of the old version's", had(1, 1), had(100, 10), WAIT, FAULT],
  ["no errors, and no old figures to hold latency against", undefined, had(100, 0, 9000), WAIT, HEALTHY],
  ["latency at the limit", had(900), had(100, 0, 200), HEALTHY, HEALTHY],
  ["latency over it", had(900), had(100, 0, 201), HEALTHY, FAULT],
  ["latency over it in a few requests, which may be chance", had(200, 0, 64), had(22, 0, 168), HEALTHY, WAIT],
  ["latency far over it in a few requests", had(200, 0, 80), had(21, 0, 2346), HEALTHY, FAULT],
  ["ten times a latency of 3 ms", had(900, 0, 3), had(100, 0, 30), HEALTHY, HEALTHY],
  ["no figure for latency", had(900), { requests: 100, errors: 0 }, "noLatency", "noLatency"],
  ["a 404 that both give", failed(900, { "http 404": 270 }), failed(100, { "http 404": 33 }), HEALTHY, HEALTHY],
  ["more 404s, which may be chance", failed(180, { "http 404": 54 }), failed(20, { "http 404": 9 }), WAIT, WAIT],
  ["401s in place of 404s", failed(900, { "http 404": 270 }), failed(100, { "http 401": 30 }), FAULT, FAULT],
  ["404s, and no old figures", undefined, failed(100, { "http 404": 30 }), WAIT, WAIT],
  ["gRPC's INTERNAL, and no old figures", undefined, failed(100, { "grpc 13": 30 }), WAIT, FAULT],
  ["callers who leave both", failed(900, { unanswered: 90 }), failed(100, { unanswered: 12 }), HEALTHY, HEALTHY],
  ["requests that have just begun to hang", had(900), open(had(50), 50, 3000), WAIT, WAIT],
  ["nothing but hung requests", had(900), open({ requests: 0, errors: 0 }, 50, 11_000), FAULT, FAULT],
  ["long calls at both", open(had(450), 450, 50_000), open(had(50), 50, 50_000), HEALTHY, HEALTHY],
  ["open requests of a slow app", had(900, 0, 20_000), open(had(50, 0, 20_000), 50, 30_000), WAIT, WAIT],
  ["11 s in place of 9", had(900, 0, 9000), { ...had(100, 0, 11_000), failures: { overlong: 99 } }, HEALTHY, HEALTHY],
])("%s, during the step and at its end", ([, old, own, ...expected]) => {
  expect([false, true].map((isOver) => nameOf(judge([answerOf(old, own)], isOver)))).toEqual(expected);
});

test.for([
  [had(100, 50), "50% of its answers were 5xx"],
  [failed(100, { unanswered: 50 }), "50% of its requests got no answer before the caller gave up"],
  [open(had(50), 50, 10_000), "50% of its requests still hang with no end to their answer"],
  [failed(100, { broken: 50 }), "50% of its requests had their connection broken in mid-answer"],
  [failed(100, { overlong: 50 }), "50% of its requests took more than 10 s"],
  [failed(100, { "http 403": 50, "http 404": 1 }), "50% of its requests were answered with 403"],
  [failed(100, { "grpc 14": 50 }), "50% of its requests ended with the gRPC status UNAVAILABLE"],
  [failed(100, { "grpc 5": 50 }), "50% of its requests ended with the gRPC status NOT_FOUND"],
  [
    { ...had(100, 4), failures: { unanswered: 4 } },
    "8% of its requests were answered with 5xx or got no answer before the caller gave up",
  ],
])("the fault in %j names its kind", ([own, words]) => {
  expect(judge([answerOf(had(900), own)]).fault).toBe(
    `At 10% of the traffic, over 100 requests, ${words}, against 0% of the old version's. The limit is 5 points more.`,
  );
});

const SOURCES = {
  healthy: answerOf(had(900), had(100)),
  failing: answerOf(had(900), had(100, 50)),
  idle: answerOf(),
  down: { problem: "Prometheus cannot be reached" },
};

test.for([
  [[], "noSource"],
  [["down"], "noAnswer"],
  [["idle", "down"], WAIT],
  [["idle", "healthy"], HEALTHY],
  [["healthy", "down"], HEALTHY],
  [["healthy", "failing"], FAULT],
])("the sources %j give %s", ([names, expected]) => {
  expect(nameOf(judge(names.map((name) => SOURCES[name])))).toBe(expected);
});

test("the share of errors that is shown leaves out callers' mistakes", () => {
  const failures = { unanswered: 2, "grpc 13": 4, "grpc 5": 8, "http 404": 16 };
  expect(errorPercent({ ...had(100, 1), failures })).toBe(7);
});

test("of 1,000 canaries as good as their old version, whose callers err and leave, at most 5 are aborted", () => {
  let seed = 1;
  const random = () => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed / 2_147_483_647;
  };
  const shares = { "http 404": 0.2, "http 401": 0.03, "http 400": 0.01, unanswered: 0.05 };
  function isAborted() {
    const [old, own] = [failed(0, {}), failed(0, {})];
    for (let sent = 1; sent <= 1200; sent++) {
      const side = sent % 10 === 0 ? own : old;
      side.requests++;
      const kind = Object.keys(shares).find((name) => random() < shares[name]);
      if (kind) side.failures[kind] = (side.failures[kind] ?? 0) + 1;
      if (sent % 100 === 0 && "fault" in judge([answerOf(old, own)], false)) return true;
    }
    return false;
  }
  expect(Array.from({ length: 1000 }, isAborted).filter(Boolean).length).toBeLessThanOrEqual(5);
});

import { expect, test } from "vitest";
import { addReport, figuresIn, sumTallies } from "./tally.ts";

const START = Date.UTC(2030, 0, 1);

function tallyOf(ends, { isStream = false, beganAt = START, tally = {} } = {}) {
  for (const end of ends) {
    addReport(tally, { revision: "web-1", beganAt, isStream });
    if (end) addReport(tally, { revision: "web-1", beganAt, isStream, end });
  }
  return tally;
}
const minuteOf = (tally) => figuresIn(tally, 60_000, START + 60_000);
const answered = (status, durationMs = 5) => ({ status, durationMs });

test.for([
  [answered(200), {}],
  [answered(304), {}],
  [answered(404), { failures: { "http 404": 1 } }],
  [answered(477), { failures: { "http 400": 1 } }],
  [answered(502), { errors: 1 }],
  [answered(0), { failures: { unanswered: 1 } }],
  [{ status: 200 }, { failures: { broken: 1 } }],
  [{ ...answered(200), grpcStatus: 0 }, {}],
  [{ ...answered(200), grpcStatus: 13 }, { failures: { "grpc 13": 1 } }],
  [{ ...answered(200), grpcStatus: 99 }, { failures: { "grpc 2": 1 } }],
  [undefined, { requests: 0, open: [{ ageMs: 60_000, count: 1 }] }],
])("a request that ends with %j counts once", ([end, expected]) => {
  const { latencyMs, ...figures } = minuteOf(tallyOf([end]));
  expect(figures).toEqual({ requests: 1, errors: 0, failures: {}, open: [], ...expected });
});

test("a stream is neither open nor slow nor broken, but it can be refused", () => {
  const ends = [undefined, { status: 200 }, answered(101, 50_000), answered(500), answered(0)];
  expect(minuteOf(tallyOf(ends, { isStream: true }))).toEqual({
    requests: 5,
    errors: 1,
    failures: { unanswered: 1 },
    open: [],
  });
});

test("the latency is within a tenth of the 95th percentile", () => {
  const { latencyMs } = minuteOf(tallyOf(Array.from({ length: 1000 }, (_, index) => answered(200, index + 1))));
  expect(Math.abs(latencyMs - 950)).toBeLessThan(95);
});

test("callers who give up do not count towards the latency", () => {
  expect(minuteOf(tallyOf([answered(200, 5), answered(0, 2000)])).latencyMs).toBeLessThan(6);
});

test("a request whose reports reach two replicas at different times is not left open", () => {
  const request = { revision: "web-1", beganAt: START + 5000, isStream: false };
  const [first, second] = [{}, {}];
  addReport(first, request);
  addReport(second, { ...request, end: answered(200, 300_000) });
  const sum = sumTallies([sumTallies([first], START + 200_000), second], START + 305_000);
  expect(figuresIn(sum, 305_000, START + 305_000)).toMatchObject({ requests: 1, open: [] });
});

test("two days of requests stay small, and a window holds none from before it and most of its own", () => {
  let tally = {};
  let now = START;
  for (; now < START + 2 * 86_400_000; now += 60_000)
    tally = sumTallies([tallyOf([answered(200)], { beganAt: now, tally })], now);
  expect(Object.keys(tally).length).toBeLessThan(120);
  for (const minutes of [1, 10, 60, 600]) {
    const { requests } = figuresIn(tally, minutes * 60_000, now);
    expect(requests).toBeLessThanOrEqual(minutes);
    expect(requests).toBeGreaterThanOrEqual(Math.floor((minutes * 7) / 8));
  }
});

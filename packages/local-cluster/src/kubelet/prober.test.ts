import { expect, onTestFinished, test, vi } from "vitest";
import { Prober } from "./prober.ts";

/** What a prober does in its first minute, by the second, for an app that is healthy when `isHealthy` says so. */
async function firstMinute(probes, isHealthy) {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const start = performance.now();
  const second = () => Math.floor((performance.now() - start) / 1000);
  const seen = [];
  const ended = new AbortController();
  const running = new Prober({
    container: { name: "app", ...probes },
    check: async () => (isHealthy(second()) ? undefined : "boom"),
    listening: new Promise(() => {}),
    onReadiness: (ready) => seen.push(`${second()} ${ready ? "ready" : "unready"}`),
    onFailure: ({ kind, container }) => seen.push(`${second()} ${kind} of ${container}`),
    kill: () => {
      seen.push(`${second()} kill`);
      ended.abort();
    },
    signal: ended.signal,
  }).run();
  await vi.advanceTimersByTimeAsync(60_000);
  ended.abort();
  await running;
  return seen;
}

test.for([
  [
    "with no probe, an app is ready as soon as it listens",
    {},
    (at) => at >= 3,
    ["1 Readiness of queue-proxy", "3 ready"],
  ],
  [
    "a startup probe holds the others back",
    { startupProbe: { periodSeconds: 5 }, livenessProbe: { failureThreshold: 1 } },
    (at) => at >= 7,
    ["0 Startup of app", "5 Startup of app", "10 ready"],
  ],
  [
    "a startup probe gives up at its threshold",
    { startupProbe: { initialDelaySeconds: 4, failureThreshold: 2 } },
    () => false,
    ["4 Startup of app", "14 Startup of app", "14 kill"],
  ],
  [
    "liveness counts failures in a row",
    { livenessProbe: { periodSeconds: 7, failureThreshold: 2 } },
    (at) => ![7, 21, 28].includes(at),
    ["0 ready", "7 Liveness of app", "21 Liveness of app", "28 Liveness of app", "28 kill"],
  ],
  [
    "readiness keeps to both thresholds",
    { readinessProbe: { exec: {}, periodSeconds: 10, successThreshold: 2, failureThreshold: 2 } },
    (at) => at < 20 || at > 30,
    ["10 ready", "20 Readiness of app", "30 unready", "30 Readiness of app", "50 ready"],
  ],
])("%s", async ([, probes, isHealthy, expected]) => {
  expect(await firstMinute(probes, isHealthy)).toEqual(expected);
});

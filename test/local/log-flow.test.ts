import { setTimeout as sleep } from "node:timers/promises";
import { Code } from "@connectrpc/connect";
import { ClusterError } from "@flyte-apps/kube";
import { INTERNAL_HEADER } from "@flyte-apps/server";
import { LogLineOriginator } from "@flyte-apps/shared/api";
import { expect, test, vi } from "vitest";
import { linesOf } from "../conformance/logs.ts";
import { nodeApp } from "../support/apps.ts";
import { collect } from "../support/client.ts";
import { dataPlaneInProcess } from "../support/in-process.ts";
import { inTenant } from "../support/tenants.ts";

const ID = { project: "p", domain: "d", name: "web" };
const REQUEST = { target: { case: "appId", value: ID } };
const stamped = (nanos, text) => `2026-01-01T00:00:00.${String(nanos).padStart(9, "0")}Z ${text}\n`;
const waitFor = (check) => vi.waitFor(check, { timeout: 20_000 });
const untilAborted = (signal) => sleep(2 ** 30, undefined, { signal }).catch(() => {});

async function appWithPods(names, logs, env = {}) {
  const plane = await dataPlaneInProcess({ overrides: { logs }, env });
  await plane.apps.create({ app: nodeApp(ID) });
  for (const name of names) {
    const metadata = { name, labels: { "serving.knative.dev/service": "web-p-d" } };
    const pod = await inTenant(plane.store).create("pods", { metadata, spec: { containers: [{ name: "app" }] } });
    const containerStatuses = ["queue-proxy", "app"].map((container) => ({
      name: container,
      ready: true,
      restartCount: 0,
      state: { running: {} },
    }));
    await inTenant(plane.store).updateStatus("pods", { ...pod, status: { containerStatuses } });
  }
  await waitFor(async () =>
    expect((await plane.admin.listReplicas({ appId: ID })).replicas).toHaveLength(names.length),
  );
  return plane;
}

test("an app without replicas has no logs", async () => {
  const { logs } = await appWithPods([], undefined);
  expect(await collect((options) => logs.tailLogs(REQUEST, options)).ended).toMatchObject({ code: Code.NotFound });
});

test("backlogs merge in time order, no line comes twice, and an unreachable replica is named", async () => {
  const output = { a: stamped(1, "a1") + stamped(4, "a2"), b: stamped(2, "b1") + stamped(3, "b2") };
  const { logs } = await appWithPods(["a", "b", "c"], async function* (pod, { container, follow, signal }) {
    if (pod === "c" || container !== "app") throw new ClusterError(500, "no route to the node");
    yield output[pod];
    if (follow && pod === "a") yield stamped(9, "a3");
    if (follow) await untilAborted(signal);
  });
  using tail = collect((options) => logs.tailLogs(REQUEST, options));
  await waitFor(() => expect(linesOf(tail.messages)).toHaveLength(6));
  const from = (originator) => linesOf(tail.messages).filter((line) => line.originator === originator);
  expect(from(LogLineOriginator.USER).map(({ message, timestamp }) => `${message}@${timestamp.nanos}`)).toEqual([
    "a1@1",
    "b1@2",
    "b2@3",
    "a2@4",
    "a3@9",
  ]);
  expect(from(LogLineOriginator.SYSTEM)).toMatchObject([
    { shortPodName: "c", message: expect.stringContaining("no route") },
  ]);
});

test("a slow reader holds a chatty app's stream back, and frees it on leaving", async () => {
  const LINE = "x".repeat(10_000);
  let produced = 0;
  let open = 0;
  const { logs } = await appWithPods(["a"], async function* (_, { follow, signal }) {
    open++;
    try {
      while (follow && !signal.aborted) yield stamped(++produced, LINE);
    } finally {
      open--;
    }
  });
  const leave = new AbortController();
  let received = 0;
  for await (const message of logs.tailLogs(REQUEST, { signal: leave.signal })) {
    received += linesOf([message]).length;
    await sleep(2);
    expect((produced - received) * LINE.length).toBeLessThan(2 * 2 ** 20);
    if (received < 2000) continue;
    expect(open).toBe(1);
    break;
  }
  leave.abort();
  await waitFor(() => expect(open).toBe(0));
});

test("log streams have a cap of their own, shared by caller", async () => {
  async function* quiet(_, { follow, signal }) {
    yield stamped(1, "hello");
    if (follow) await untilAborted(signal);
  }
  const { logs } = await appWithPods(["a"], quiet, { FLYTE_APPS_SERVER_MAX_LOG_STREAMS: "2" });
  const tailAs = (subject) =>
    collect((options) => logs.tailLogs(REQUEST, { ...options, headers: { [INTERNAL_HEADER.subject]: subject } }));
  const full = { code: Code.Unavailable, rawMessage: expect.stringContaining("maxLogStreams") };
  using oldest = tailAs("greedy");
  using second = tailAs("greedy");
  await waitFor(() => expect(linesOf(second.messages)).toHaveLength(1));
  expect(await tailAs("greedy").ended).toMatchObject(full);
  using other = tailAs("modest");
  await waitFor(() => expect(linesOf(other.messages)).toHaveLength(1));
  expect(await oldest.ended).toMatchObject(full);
});

test("unread backlogs that pass the total end the oldest stream", async () => {
  const signals = [];
  async function* large(_, { signal }) {
    signals.push(signal);
    yield Array.from({ length: 60 }, (_, at) => stamped(at + 1, "x".repeat(60_000))).join("");
  }
  const { logs } = await appWithPods(["a"], large, { FLYTE_APPS_SERVER_MAX_BUFFERED_MEGABYTES: "32" });
  const leave = new AbortController();
  for (let opened = 0; opened < 10; opened++) {
    const messages = logs.tailLogs(REQUEST, { signal: leave.signal })[Symbol.asyncIterator]();
    await messages.next();
    await messages.next();
  }
  expect(signals.map(({ reason }) => reason?.code)).toEqual([Code.ResourceExhausted, ...Array(9).fill(undefined)]);
  leave.abort();
});

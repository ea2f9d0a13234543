import { create } from "@bufbuild/protobuf";
import { createRouterTransport } from "@connectrpc/connect";
import { unavailable } from "@flyte-apps/shared";
import { AppLogsService, AppSchema, AppService, Status_DeploymentStatus } from "@flyte-apps/shared/api";
import { expect, onTestFinished, test, vi } from "vitest";
import { createApi } from "../api.ts";
import { awaitRollout } from "./await-rollout.ts";
import { followLogs } from "./logs.ts";
import { watchApps } from "./watch.ts";

const HEARTBEAT = {};
const appId = { project: "p", domain: "d", name: "web" };
const { ACTIVE, DEPLOYING, STOPPED } = Status_DeploymentStatus;
const atSecond = (seconds, deploymentStatus) =>
  create(AppSchema, {
    metadata: { id: appId },
    status: { lastUpdatedAt: { seconds: BigInt(seconds) }, conditions: [{ deploymentStatus }] },
  });

/** An API whose streams each send the next list of messages. An error among them is thrown, and silence follows them. */
function scriptedApi(...streams) {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  async function* serve(_, { signal }) {
    for (const message of streams.shift()) {
      if (message instanceof Error) throw message;
      yield message;
    }
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
  }
  const transport = createRouterTransport((router) =>
    router
      .service(AppService, { watch: serve, get: () => ({ app: atSecond(2, DEPLOYING) }) })
      .service(AppLogsService, { tailLogs: serve }),
  );
  return createApi(transport, 1000);
}

async function eventsUntilQuiet(open, show) {
  const abort = new AbortController();
  const events = Array.fromAsync(open(abort.signal), show);
  // This is time for one silence and the retry after it.
  await vi.advanceTimersByTimeAsync(19_000);
  abort.abort();
  return events;
}

test("a watch that goes silent is opened again, and tells only what has changed since", async () => {
  const created = (name, revision = 1n) => ({
    event: {
      case: "createEvent",
      value: { app: create(AppSchema, { metadata: { id: { ...appId, name }, revision } }) },
    },
  });
  const api = scriptedApi(
    [created("same"), created("edited"), created("gone"), HEARTBEAT, HEARTBEAT],
    [created("same"), created("edited", 2n), HEARTBEAT],
  );
  const events = await eventsUntilQuiet(
    (signal) => watchApps(api, {}, new Map(), signal),
    ({ type, app, error }) => [type, app?.metadata.id.name ?? error?.rawMessage ?? []].flat().join(" "),
  );
  expect(events).toEqual([
    ...["added same", "added edited", "added gone", "live"],
    "disconnected the server has gone silent",
    ...["changed edited", "deleted gone", "live"],
  ]);
});

test("a backlog sent again adds only what is new for each replica", async () => {
  const line = (name, micros, message) => ({
    resp: {
      case: "batches",
      value: { logs: [{ replicaId: { name }, structuredLines: [{ timestamp: { nanos: micros * 1000 }, message }] }] },
    },
  });
  const api = scriptedApi(
    [line("a", 5, "first"), line("a", 5, "same instant"), unavailable("cut")],
    [line("b", 1, "other replica"), line("a", 5.002, "first"), line("a", 7, "new")],
  );
  const events = await eventsUntilQuiet(
    (signal) => followLogs(api, { appId }, new Map(), signal),
    ({ type, lines }) => lines?.[0].text ?? type,
  );
  expect(events).toEqual(["first", "same instant", "disconnected", "other replica", "new"]);
});

test("a rollout is not judged by a server that has yet to hear of it", async () => {
  const updated = (updatedApp) => ({ event: { case: "updateEvent", value: { updatedApp } } });
  const api = scriptedApi([HEARTBEAT, updated(atSecond(1, STOPPED)), updated(atSecond(2, ACTIVE))]);
  const rollout = await awaitRollout(api, atSecond(2, DEPLOYING), { deadline: new AbortController().signal });
  expect(rollout).toEqual({ ending: "ready", app: atSecond(2, ACTIVE) });
});

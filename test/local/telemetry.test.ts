import { once } from "node:events";
import { Status_DeploymentStatus as Phase, phaseOf } from "@flyte-apps/shared/api";
import { afterAll, beforeAll, expect, test } from "vitest";
import { outcomeOf, PATIENCE, stoppedApp, untilCached } from "../support/access.ts";
import { nodeApp } from "../support/apps.ts";
import { collect, connect } from "../support/client.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { CACHE_HITS, callCount, logLines, newTrace, scrape, startCollector } from "../support/observed.ts";
import { postJson, rawHttp } from "../support/raw-http.ts";
import { launchDev } from "../support/servers.ts";

/** Every token, env value and part of a spec in this file holds this word. */
const SECRET = "s3cr3t";
const TOKEN = `${SECRET}-token-of-alice`;
const named = (name) => ({ project: "red", domain: "dev", name });

let collector: Awaited<ReturnType<typeof startCollector>>;
let dev: Awaited<ReturnType<typeof launchDev>>;
let api: ReturnType<typeof connect>;
/** A collector that refuses every trace, and a server that exports to it and logs only errors. */
let broken: Awaited<ReturnType<typeof serveOnLoopback>>;
let quiet: typeof dev;

beforeAll(async () => {
  collector = await startCollector();
  const auth = { tokens: [{ subject: "alice", token: TOKEN, projects: ["red"] }] };
  const config = { apps: { auth, server: { logLevel: "debug" } }, internalApps: { defaultEnvVars: { KEY: SECRET } } };
  broken = await serveOnLoopback((_, response) => response.writeHead(400).end());
  [dev, quiet] = await Promise.all([
    launchDev({ config, env: { ...collector.env, OTEL_RESOURCE_ATTRIBUTES: "team=ml,service.name=renamed" } }),
    launchDev({
      config: { apps: { server: { logLevel: "error" } } },
      env: { OTEL_EXPORTER_OTLP_ENDPOINT: broken.url, OTEL_BSP_SCHEDULE_DELAY: "10" },
    }),
  ]);
  api = connect(dev.url, { token: TOKEN });
});
afterAll(async () => {
  await Promise.all([dev.stop(), quiet.stop()]);
  collector.close();
});

test("each write leaves one audit line in its trace, however it ends, and reads leave none", async () => {
  const appId = named("audited");
  const trace = newTrace();
  await api.apps.create({ app: nodeApp(appId, { version: SECRET }) }, trace);
  await api.get(appId, trace);
  await api.admin.plan({ app: nodeApp(appId) }, trace);
  await api.admin.restart({ appId }, trace);
  await api.apps.update({ app: stoppedApp(appId, { version: `${SECRET}2` }), reason: SECRET }, trace);
  await api.admin.rollback({ appId }, trace);
  await outcomeOf(() => api.admin.deleteReplica({ replicaId: { appId, name: "none" } }, trace));
  await outcomeOf(() => api.apps.delete({ appId: { ...appId, project: "blue" } }, trace));
  await outcomeOf(() => api.apps.delete({ appId: named(`\n${"x".repeat(10_000)}`) }, trace));
  await api.apps.delete({ appId }, trace);

  const line = { subject: "alice", app: "red/dev/audited", code: "ok", trace_id: trace.traceId };
  await expect
    .poll(() => logLines(dev).filter(({ audit }) => audit), PATIENCE)
    .toMatchObject([
      { ...line, method: "Create", revision: 1, stopped: false },
      { ...line, method: "Restart", revision: 1, stopped: false },
      { ...line, method: "Update", revision: 2, stopped: true },
      { ...line, method: "Rollback", revision: 3, stopped: true },
      { ...line, method: "DeleteReplica", code: "not_found" },
      { ...line, method: "Delete", app: "blue/dev/audited", code: "permission_denied" },
      { ...line, method: "Delete", app: `red/dev/\n${"x".repeat(191)}`, code: "invalid_argument" },
      { ...line, method: "Delete" },
    ]);
  const { span_id } = logLines(dev).find(({ audit }) => audit);
  await expect
    .poll(() => collector.spansOf(trace).find(({ spanId }) => spanId === span_id), PATIENCE)
    .toMatchObject({ name: "flyteidl2.app.AppService/Create", parentSpanId: trace.spanId, service: "renamed" });
});

test("a cache hit is counted and traced like any call", async () => {
  const id = named("cached");
  await api.apps.create({ app: stoppedApp(id, { version: SECRET }) });
  await untilCached(dev.url, () => api.get(id));
  const [before, trace] = [await scrape(dev.url), newTrace()];
  await api.get(id, trace);
  const after = await scrape(dev.url);
  const series = [CACHE_HITS, callCount("control", "Get", "ok"), callCount("data", "Get", "ok")];
  expect(series.map((name) => after[name] - before[name])).toEqual([1, 1, 0]);
  expect(after.cache_entries).toBe(1);
  await expect.poll(() => collector.spansOf(trace), PATIENCE).toMatchObject([{ name: "flyteidl2.app.AppService/Get" }]);
});

test("gauges follow watchers as they come and go", async () => {
  const idle = await scrape(dev.url);
  expect(idle).toMatchObject({ watchers: 0, feed_up: 1, data_plane_watchers: 1, unreadable_apps: 0 });
  {
    using _ = collect((options) => api.apps.watch({}, options));
    await expect
      .poll(() => scrape(dev.url), PATIENCE)
      .toMatchObject({ watchers: 1, open_streams: idle.open_streams + 1 });
  }
  await expect.poll(() => scrape(dev.url), PATIENCE).toMatchObject({ watchers: 0, open_streams: idle.open_streams });
});

test("no name, path or token that a client chooses adds a series", async () => {
  async function callAs(name) {
    await api.apps.create({ app: stoppedApp(named(name)) });
    await api.apps.delete({ appId: named(name) });
    await outcomeOf(() => api.get(named(name)));
    await outcomeOf(() => api.get({ ...named(name), project: name }));
    await outcomeOf(() => connect(dev.url, { token: `${SECRET}-${name}` }).get(named(name)));
    await postJson(`${dev.url}/flyteidl2.app.AppService/${name}`, {});
    await postJson(`${dev.url}/grpc.health.v1.Health/Check`, { service: name });
    await rawHttp(`${dev.url}/${name}`);
  }
  await callAs("first");
  const before = await scrape(dev.url);
  for (let index = 0; index < 5; index++) await callAs(`other-${index}`);
  const after = await scrape(dev.url);
  expect(Object.keys(after)).toEqual(Object.keys(before));
  for (const code of ["not_found", "permission_denied", "unauthenticated"])
    expect(after[callCount("control", "Get", code)]).toBe(6);
});

// These two each end a server, and wait for that together.
test.concurrent("tokens, env values and specs reach no log, trace or metric, even in refusals", async ({ expect }) => {
  const trace = newTrace();
  const headers = { ...trace.headers, authorization: `Bearer ${TOKEN}`, baggage: `key=${SECRET}` };
  const crashing = nodeApp(named("crashing"), { version: SECRET, script: `throw "${SECRET}"` });
  await api.apps.create({ app: crashing });
  await expect.poll(async () => phaseOf(await api.get(named("crashing"))), PATIENCE).toBe(Phase.FAILED);
  const malformed = await postJson(`${dev.url}/flyteidl2.app.AppService/Create`, { app: { spec: SECRET } }, headers);
  expect(malformed.status).toBe(400);
  const refused = nodeApp(named("refused"), { image: `not an image ${SECRET}` });
  await expect(api.apps.create({ app: refused }, { headers })).rejects.toThrow(SECRET);

  const failed = {
    status: { code: 2 },
    attributes: expect.arrayContaining([{ key: "error.type", value: { stringValue: "invalid_argument" } }]),
  };
  await expect.poll(() => collector.spansOf(trace), PATIENCE).toMatchObject([failed, failed]);
  const metrics = JSON.stringify(await scrape(dev.url));
  await dev.stop();
  for (const text of [dev.output(), JSON.stringify(collector.exports), metrics]) expect(text).not.toContain(SECRET);
  for (const exported of collector.exports) expect(exported).toMatchObject({ path: "/v1/traces" });
});

test.concurrent("audit lines outlast a quiet log level, and a dead collector fails neither calls nor shutdown", async ({
  expect,
}) => {
  await Promise.all([once(broken.server, "request"), connect(quiet.url).apps.delete({ appId: named("a") })]);
  await connect(quiet.url).apps.delete({ appId: named("b") });
  await expect.poll(() => logLines(quiet), PATIENCE).toMatchObject([{ app: "red/dev/a" }, { app: "red/dev/b" }]);
  broken.close();
  await connect(quiet.url).apps.list({});
  expect(await quiet.stop()).toBe(0);
  expect(logLines(quiet).at(-1)).toMatchObject({ msg: "cannot export the last traces" });
});

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { afterAll, beforeAll, expect, test } from "vitest";
import { outcomeOf, PATIENCE, stoppedApp } from "../support/access.ts";
import { connect } from "../support/client.ts";
import { startKubeApi } from "../support/kube-api.ts";
import { callCount, logLines, newTrace, scrape, startCollector } from "../support/observed.ts";
import { INTERNAL_TOKEN, type Launched, launchControlPlane, launchDataPlane } from "../support/servers.ts";
import { ensureTools } from "../support/tools.ts";

const SECRET = "s3cr3t";
const TOKEN = `${SECRET}-token-of-alice`;
const ID = { project: "red", domain: "dev", name: "web" };
const [SERVER, CLIENT] = [2, 3];

let kube: Awaited<ReturnType<typeof startKubeApi>>;
let collector: Awaited<ReturnType<typeof startCollector>>;
let data: Launched;
let control: Launched;

beforeAll(async () => {
  [kube, collector] = await Promise.all([startKubeApi(), startCollector()]);
  const server = { logLevel: "debug" };
  data = await launchDataPlane(kube.kubeconfig, { env: collector.env, config: { apps: { server } } });
  control = await launchControlPlane(data.url, {
    env: { ...collector.env, OTEL_SERVICE_NAME: "named-by-variable" },
    config: { apps: { server, auth: { tokens: [{ subject: "alice", token: TOKEN }] } } },
  });
});
afterAll(async () => {
  await Promise.all([control?.stop(), data?.stop()]);
  collector?.close();
  await kube?.close();
});

async function grpcurl({ port }: Launched, flags: string[], ...words: string[]) {
  const { grpcurl: program } = await ensureTools();
  return (await promisify(execFile)(program, ["-plaintext", ...flags, `127.0.0.1:${port}`, ...words])).stdout;
}

test("one trace runs from the client through both planes to Kubernetes", async () => {
  const trace = newTrace();
  await connect(control.url, { token: TOKEN }).apps.create({ app: stoppedApp(ID, { version: SECRET }) }, trace);
  const lineage = (span) =>
    span ? [...lineage(collector.spansOf(trace).find(({ spanId }) => spanId === span.parentSpanId)), span] : [];
  const call = "flyteidl2.app.AppService/Create";
  await expect
    .poll(() => lineage(collector.spansOf(trace).find(({ name }) => name === "kubernetes create services")), PATIENCE)
    .toMatchObject([
      { service: "named-by-variable", name: call, kind: SERVER, parentSpanId: trace.spanId },
      { service: "flyte-apps-data-plane", name: call, kind: SERVER },
      { service: "flyte-apps-data-plane", kind: CLIENT },
    ]);
  const audited = [control, data].flatMap(logLines).filter(({ audit }) => audit);
  expect(audited).toMatchObject([{ method: "Create", subject: "alice", trace_id: trace.traceId }]);
});

test("each plane has its own metrics, and the data plane's cover Kubernetes", async () => {
  const requests = (labels) => `kubernetes_request_duration_seconds_count{${labels}}`;
  const metrics = await scrape(data.url);
  expect(metrics).toMatchObject({
    [callCount("data", "Create", "ok")]: 1,
    [requests('verb="create",resource="services",status="ok"')]: 1,
    [requests('verb="watch",resource="pods",status="ok"')]: expect.any(Number),
    'informer_objects{resource="services"}': 1,
    'informer_silence_seconds{resource="revisions"}': expect.any(Number),
    data_plane_watchers: 1,
  });
  expect(Object.keys(metrics).join()).not.toContain("web-red-dev");
  expect(await scrape(control.url)).toMatchObject({ [callCount("control", "Create", "ok")]: 1, feed_up: 1 });
  expect(await (await fetch(`${control.url}/metrics`)).text()).toContain("process_resident_memory_bytes");
});

test("grpcurl lists, describes and calls with no proto files", async () => {
  expect((await grpcurl(control, [], "list")).split("\n")).toEqual(
    expect.arrayContaining([
      "flyteidl2.app.AppService",
      "flyteidl2.app.AppLogsService",
      "flyteapps.v1.AppAdminService",
    ]),
  );
  expect(await grpcurl(control, [], "describe", "flyteidl2.app.K8sMetadata")).toContain("string namespace = 1;");
  const get = (...flags) =>
    grpcurl(control, [...flags, "-d", JSON.stringify({ appId: ID })], "flyteidl2.app.AppService/Get");
  expect(JSON.parse(await get("-H", `authorization: Bearer ${TOKEN}`)).app.metadata.id).toMatchObject(ID);
  await expect(get()).rejects.toThrow("Unauthenticated");
  for (const plane of [control, data])
    expect(await grpcurl(plane, [], "grpc.health.v1.Health/Check")).toContain('"SERVING"');
});

test("each plane takes only its own tokens", async () => {
  const get = (url, token) => outcomeOf(() => connect(url, { token }).get(ID));
  expect(await get(`${data.url}/internal`, INTERNAL_TOKEN)).toBe("ok");
  for (const token of ["", TOKEN]) expect(await get(`${data.url}/internal`, token)).toBe("unauthenticated");
  expect(await get(control.url, INTERNAL_TOKEN)).toBe("unauthenticated");
  expect(await get(data.url, INTERNAL_TOKEN)).toBe("unimplemented");
  expect(await get(`${control.url}/internal`, INTERNAL_TOKEN)).toBe("unimplemented");
});

test("an outage of Kubernetes shows in the metrics", async () => {
  await kube.close();
  const write = () =>
    connect(control.url, { token: TOKEN }).apps.update({ app: stoppedApp(ID, { version: `${SECRET}2` }) });
  expect(await outcomeOf(write)).toBe("unavailable");
  await expect.poll(() => scrape(data.url), PATIENCE).toHaveProperty(['informer_errors_total{resource="services"}']);
  expect(Object.keys(await scrape(data.url)).join()).toContain('resource="services",status="0"');
});

test("no token or env value is in either plane's logs or traces", async () => {
  expect([await control.stop(), await data.stop()]).toEqual([0, 0]);
  const everything = control.output() + data.output() + JSON.stringify(collector.exports);
  for (const secret of [SECRET, INTERNAL_TOKEN, kube.token]) expect(everything).not.toContain(secret);
});

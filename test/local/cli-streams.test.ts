import { once } from "node:events";
import { phaseOf, Status_DeploymentStatus } from "@flyte-apps/shared/api";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startLink } from "../cluster/faults/link.ts";
import { callApp, nodeApp } from "../support/apps.ts";
import { spawnCli, startCli } from "../support/cli.ts";
import { type Api, connect } from "../support/client.ts";
import { type Launched, launchDev } from "../support/servers.ts";

const STOPPED = 1;
let server: Launched;
let api: Api;

beforeAll(async () => {
  server = await launchDev();
  api = connect(server.url);
});
afterAll(() => server?.stop());

const eventually = (read) => expect.poll(read, { timeout: 30_000 });
const idOf = (name, project = "p") => ({ project, domain: "d", name });

async function deploy(app) {
  const { status, metadata } = (await api.apps.create({ app })).app;
  await eventually(async () => phaseOf(await api.get(metadata.id))).toBe(Status_DeploymentStatus.ACTIVE);
  return status.ingress.publicUrl;
}

/** A way to the server that can be cut while the apps keep running. */
async function linkToServer() {
  const link = await startLink([server.port]);
  onTestFinished(link.close);
  return { ...link, endpoint: `127.0.0.1:${link.port}` };
}

test("logs -f misses and repeats no line across a broken connection, and ends with the app", async () => {
  const url = await deploy(nodeApp(idOf("talker")));
  const link = await linkToServer();
  const { result, done } = startCli(link.endpoint, ["logs", "-f", "talker"]);
  await callApp(`${url}/before`);
  await eventually(() => result.stdout).toContain("/before");
  link.cut();
  await eventually(() => result.stderr).toContain("Lost the connection");
  await callApp(`${url}/during`);
  link.mend();
  await eventually(() => result.stdout).toContain("/during");
  await api.apps.delete({ appId: idOf("talker") });
  expect(await done).toEqual({
    code: 0,
    stdout: "listening as 1\nrequest /before\nrequest /during\n",
    stderr: expect.stringContaining("p/d/talker is deleted."),
  });
});

test("watch reports what changed while it was cut off, and nothing twice", async () => {
  const create = (name) => api.apps.create({ app: nodeApp(idOf(name, "watched"), { desiredState: STOPPED }) });
  await Promise.all(["kept", "removed"].map(create));
  const link = await linkToServer();
  const { result } = startCli(link.endpoint, ["watch", "--project", "watched"]);
  await eventually(() => result.stdout).toContain("removed");
  await create("live");
  await eventually(() => result.stdout).toContain("live");
  link.cut();
  await api.apps.delete({ appId: idOf("removed", "watched") });
  await create("new");
  link.mend();
  await eventually(() => result.stdout).toContain("Deleted");
  const rows = [...result.stdout.matchAll(/watched\/d\/(\w+) +(\w+)/g)].map(([, name, status]) => `${name} ${status}`);
  expect(rows).toEqual(["kept Stopped", "removed Stopped", "live Stopped", "new Stopped", "removed Deleted"]);
});

test("watch outlives a restart of the server", async () => {
  const first = server;
  const create = (name) =>
    connect(first.url).apps.create({ app: nodeApp(idOf(name, "again"), { desiredState: STOPPED }) });
  const { result } = startCli(first.url, ["watch", "-p", "again"]);
  await eventually(() => result.stdout).toContain("STATUS");
  await create("early");
  await eventually(() => result.stdout).toContain("early");
  await first.stop();
  server = await launchDev({ port: first.port, stateDir: first.stateDir });
  await create("late");
  await eventually(() => result.stdout).toContain("late");
  expect(result.stdout.match(/again\/d\/\w+/g)).toEqual(["again/d/early", "again/d/late"]);
  expect(result.stderr).toContain("Connected again.");
});

test("logs of an app that never falls silent end after the backlog, or when the reader leaves", async () => {
  const script = `
    let count = 0;
    const say = () => console.log(count++, "x".repeat(300));
    while (count < 600) say();
    setInterval(say, 100);
    require("node:http").createServer((_, response) => response.end()).listen(process.env.PORT);`;
  await deploy(nodeApp(idOf("chatty"), { script }));
  const { code, stdout } = await startCli(server.url, ["logs", "chatty"]).done;
  const numbers = stdout.match(/^\d+/gm).map(Number);
  expect(code).toBe(0);
  expect(numbers.length).toBeGreaterThanOrEqual(600);
  expect(numbers).toEqual(numbers.map((_, index) => numbers[0] + index));

  const { child, done } = spawnCli(server.url, ["logs", "-f", "chatty"]);
  await once(child.stdout, "data");
  child.stdout.destroy();
  expect(await done).toMatchObject({ code: 0, stderr: "" });
});

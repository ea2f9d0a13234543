import { once } from "node:events";
import { createServer, connect as dial } from "node:net";
import { phaseOf, Status_DeploymentStatus } from "@flyte-apps/shared/api";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { callApp, nodeApp } from "../support/apps.ts";
import { startCli } from "../support/cli.ts";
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
async function startLink() {
  const sockets = new Set();
  let isUp = true;
  const link = createServer((client) => {
    if (!isUp) return client.destroy();
    const upstream = dial(server.port, "127.0.0.1");
    for (const socket of [client, upstream]) sockets.add(socket.on("error", () => {}));
    client.pipe(upstream).pipe(client);
  }).listen(0, "127.0.0.1");
  await once(link, "listening");
  onTestFinished(() => void link.close());
  const set = (up) => {
    isUp = up;
    if (!up) for (const socket of sockets) socket.destroy();
  };
  return { endpoint: `127.0.0.1:${link.address().port}`, set };
}

test("logs -f misses and repeats no line across a broken connection, and ends with the app", async () => {
  const url = await deploy(nodeApp(idOf("talker")));
  const link = await startLink();
  const { result, done } = startCli(link.endpoint, ["logs", "-f", "talker"]);
  await callApp(`${url}/before`);
  await eventually(() => result.stdout).toContain("/before");
  link.set(false);
  await eventually(() => result.stderr).toContain("Lost the connection");
  await callApp(`${url}/during`);
  link.set(true);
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
  const link = await startLink();
  const { result } = startCli(link.endpoint, ["watch", "--project", "watched"]);
  await eventually(() => result.stdout).toContain("removed");
  await create("live");
  await eventually(() => result.stdout).toContain("live");
  link.set(false);
  await api.apps.delete({ appId: idOf("removed", "watched") });
  await create("new");
  link.set(true);
  await eventually(() => result.stdout).toContain("watched/d/new");
  const rows = [...result.stdout.matchAll(/watched\/d\/(\w+) +(\w+)/g)].map(([, name, status]) => `${name} ${status}`);
  expect(rows).toEqual(["kept Stopped", "removed Stopped", "live Stopped", "removed Deleted", "new Stopped"]);
});

test("watch outlives a restart of the server", async () => {
  const first = await launchDev();
  onTestFinished(() => first.stop());
  const create = (name) => connect(first.url).apps.create({ app: nodeApp(idOf(name), { desiredState: STOPPED }) });
  const { result } = startCli(first.url, ["watch"]);
  await eventually(() => result.stdout).toContain("STATUS");
  await create("early");
  await eventually(() => result.stdout).toContain("early");
  await first.stop();
  const second = await launchDev({ port: first.port, stateDir: first.stateDir });
  onTestFinished(() => second.stop());
  await create("late");
  await eventually(() => result.stdout).toContain("late");
  expect(result.stdout.match(/p\/d\/\w+/g)).toEqual(["p/d/early", "p/d/late"]);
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

  const { child, done } = startCli(server.url, ["logs", "-f", "chatty"]);
  await once(child.stdout, "data");
  child.stdout.destroy();
  expect(await done).toMatchObject({ code: 0, stderr: "" });
});

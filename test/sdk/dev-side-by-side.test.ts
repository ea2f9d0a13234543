import { existsSync, readdirSync } from "node:fs";
import { afterAll, afterEach, expect, test } from "vitest";
import { linesOf } from "../conformance/logs.ts";
import { callApp, nodeApp } from "../support/apps.ts";
import { collect, connect } from "../support/client.ts";
import { launchDev, scratchFolder } from "../support/servers.ts";
import { SCOPE, startSdk } from "./sdk.ts";
import { ensureVenv } from "./venv.ts";

const PATIENCE = { timeout: 90_000, interval: 250 };

const dev = await launchDev({
  env: { PATH: `${await ensureVenv()}:${process.env.PATH}`, HOME: scratchFolder() },
  config: { internalApps: { defaultEnvVars: { FLYTE_DISABLE_SENTRY: "1" } } },
});
const [api, sdk] = [connect(dev.url), await startSdk(`http://localhost:${dev.port}`)];
afterEach(() => expect(sdk.strays.splice(0), "calls to other hosts").toEqual([]));
afterAll(async () => {
  sdk.close();
  await dev.stop();
});

const idOf = (name) => ({ ...SCOPE, name });
const serviceOf = (name) => `${name}-${SCOPE.project}-${SCOPE.domain}`;
const hostOf = (name) => `${serviceOf(name)}.localhost:${dev.gatewayPort}`;
const ask = async (name, path = "/") => (await callApp(`http://${hostOf(name)}${path}`)).body;

test("two bundled apps on port 8080 run at once, each in a folder of its own", async () => {
  const checkout = readdirSync(".");
  await sdk.flyte("create secret", "TOKEN --value hunter2");
  await Promise.all(["left", "right"].map((NAME) => sdk.flyte("serve", "neighbour.py env", { NAME })));
  const [left, right] = [await ask("left"), await ask("right")];
  expect([left.service, right.service]).toEqual([serviceOf("left"), serviceOf("right")]);
  expect(left.files).toContain("neighbour.py");
  expect(left.cwd).not.toBe(right.cwd);
  expect(readdirSync(".")).toEqual(checkout);
});

test("an app reaches others by the endpoint pattern, private ones too, and by public URL", async () => {
  await api.apps.create({ app: nodeApp(idOf("hidden"), { ingress: { private: true } }) });
  expect((await ask("left", "/call/right")).service).toBe(serviceOf("right"));
  expect((await ask("left", "/call/hidden")).env.K_SERVICE).toBe(serviceOf("hidden"));
  expect((await callApp(`http://${hostOf("hidden")}`)).status).toBe(404);
  expect(await ask("left", `/fetch/${hostOf("right")}`)).toContain(serviceOf("right"));
});

test("an app that calls port 8080 on localhost reaches itself", async () => {
  for (const name of ["left", "right"]) expect(await ask(name, "/fetch/localhost:8080")).toContain(serviceOf(name));
});

test("a secret is a file under /etc/flyte/secrets", async () => {
  const value = "hunter2";
  expect(await ask("left", "/secret")).toEqual({
    open: value,
    pathlib: value,
    copy: value,
    all: expect.arrayContaining(["token"]),
  });
});

test("an app's folder goes with it", async () => {
  const { cwd } = await ask("right");
  await api.apps.delete({ appId: idOf("right") });
  await expect.poll(() => existsSync(cwd), PATIENCE).toBe(false);
});

test("each pickled app runs its own pickle", async () => {
  await sdk.python([
    "from fastapi import FastAPI",
    "from flyte.app import AppEnvironment",
    "def deploy(word):",
    "    env = AppEnvironment(name=word, image=os.environ['IMAGE'], requires_auth=False)",
    "    @env.server",
    "    def serve():",
    "        import uvicorn",
    "        app = FastAPI()",
    "        app.get('/')(lambda: word)",
    "        uvicorn.run(app, port=8080)",
    "    flyte.with_servecontext(interactive_mode=True).serve(env)",
    "deploy('one')",
    "deploy('two')",
  ]);
  expect([await ask("one"), await ask("two")]).toEqual(["one", "two"]);
});

test("the last run's log can be read after a scale to zero", async () => {
  const id = idOf("idle");
  const autoscaling = { replicas: { min: 0, max: 1 }, scaledownPeriod: { seconds: 6n } };
  await api.apps.create({ app: nodeApp(id, { autoscaling }) });
  await expect.poll(async () => (await ask("idle", "/last")).pid, PATIENCE).toBeDefined();
  await expect.poll(async () => (await api.get(id)).status.currentReplicas, PATIENCE).toBe(0);
  using tail = collect((options) => api.logs.tailLogs({ target: { case: "appId", value: id } }, options));
  await expect.poll(() => linesOf(tail.messages).map(({ message }) => message), PATIENCE).toContain("request /last");
});

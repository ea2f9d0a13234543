import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Status_DeploymentStatus as Phase, phaseOf, Spec_DesiredState } from "@flyte-apps/shared/api";
import { expect, onTestFinished, test, vi } from "vitest";
import { callApp, nodeApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { launch, launchDev, scratchFolder } from "../support/servers.ts";

const EXAMPLE = fileURLToPath(new URL("../../examples/hello.yaml", import.meta.url));
const waitFor = (check) => vi.waitFor(check, { timeout: 30_000, interval: 50 });
const idOf = (name) => ({ project: "p", domain: "d", name });
const expectEnded = (pid) => waitFor(() => expect(() => process.kill(pid, 0)).toThrow("ESRCH"));

async function dev(options?) {
  const server = await launchDev(options);
  onTestFinished(() => server.stop());
  const api = connect(server.url);
  const answerOf = (name) =>
    waitFor(async () => {
      const app = await api.get(idOf(name));
      expect(phaseOf(app)).toBe(Phase.ACTIVE);
      return (await callApp(app.status.ingress.publicUrl)).body;
    });
  return { ...server, ...api, answerOf };
}

test("dev deploys the example and prints where the API and the app answer", async () => {
  const { output, port, gatewayPort } = await dev({ args: [EXAMPLE] });
  const url = `http://hello-demo-dev.localhost:${gatewayPort}`;
  await waitFor(() => expect(output()).toContain(`http://localhost:${port}\nApp demo/dev/hello: ${url}\n`));
  expect(await callApp(url)).toEqual({ status: 200, body: "Hello from flyte-apps\n" });
});

test("dev deploys a file only when it is new or has changed, and says which", async () => {
  const file = join(scratchFolder(), "app.yaml");
  const stateDir = scratchFolder();
  const id = { project: "demo", domain: "dev", name: "hello" };
  const stopped = `${readFileSync(EXAMPLE, "utf8")}  desiredState: DESIRED_STATE_STOPPED\n`;
  async function startWith(text, news) {
    writeFileSync(file, text);
    const server = await dev({ args: [file], stateDir });
    await waitFor(() => expect(server.output()).toContain(news));
    return { ...server, app: await server.get(id) };
  }

  const first = await startWith(stopped, "Deployed from its file.");
  first.app.metadata.labels = { edited: "by-hand" };
  await first.apps.update({ app: first.app });
  await first.stop();

  const second = await startWith(stopped, "Its file has not changed");
  expect(second.app.metadata.labels).toEqual({ edited: "by-hand" });
  await second.stop();

  const third = await startWith(stopped.replace("Hello from", "Greetings from"), "Deployed from its file.");
  expect(third.app.metadata.revision).toBe(3n);
});

test.each(["SIGTERM", "SIGKILL"])(
  "apps end with dev on %s, and come back as they were with their history",
  async (signal) => {
    const first = await dev();
    for (const app of [nodeApp(idOf("up")), nodeApp(idOf("up"), { version: "2" }), nodeApp(idOf("down"))])
      await first.apps.create({ app });
    const [up, down] = [await first.answerOf("up"), await first.answerOf("down")];
    await first.apps.update({
      app: { metadata: { id: idOf("down") }, spec: { desiredState: Spec_DesiredState.STOPPED } },
    });
    await expectEnded(down.pid);
    await first.stop(signal);
    await expectEnded(up.pid);

    const second = await dev({ stateDir: first.stateDir });
    expect((await second.answerOf("up")).env.VERSION).toBe("2");
    expect(phaseOf(await second.get(idOf("down")))).toBe(Phase.STOPPED);
    expect((await second.admin.listVersions({ appId: idOf("up") })).versions).toHaveLength(2);
  },
);

test.each([
  ["data-plane", {}, "internalApps.enabled: must be true"],
  ["data-plane", { internalApps: { enabled: true } }, "apps.internalToken: is required"],
  ["control-plane", {}, "FLYTE_APPS_INTERNAL_TOKEN"],
  ["serve", { apps: { cacheTtl: "soon" } }, "apps.cacheTtl: must be a duration"],
])("%s does not start with %j", async (command, config, message) => {
  await expect(launch(command, { config })).rejects.toThrow(message);
});

test.each([
  ["control-plane", {}, "apps.auth: is required"],
  ["serve", {}, "apps.auth: is required"],
  ["control-plane", { auth: { open: true }, cors: { allowedOrigins: ["*"] } }, "would let any web page deploy"],
])("%s does not start with the access settings %j", async (command, apps, message) => {
  const config = { apps: { internalToken: "token-between-the-planes", auth: undefined, ...apps } };
  await expect(launch(command, { config })).rejects.toThrow(message);
});

test("the link that Flyte's SDK prints leads to the app's page in the console", async () => {
  const link = `${(await dev()).url}/v2/domain/d/project/p/apps/web`;
  const { headers } = await fetch(link, { redirect: "manual" });
  expect(new URL(headers.get("location"), link)).toMatchObject({ pathname: "/", hash: "#/apps/p/d/web" });
});

import { setTimeout as sleep } from "node:timers/promises";
import { toJsonString } from "@bufbuild/protobuf";
import { freePort } from "@flyte-apps/local-cluster";
import { AppSchema } from "@flyte-apps/shared/api";
import { afterAll, beforeAll, expect, test } from "vitest";
import { callApp, nodeApp } from "../support/apps.ts";
import { startCli } from "../support/cli.ts";
import { type Api, connect } from "../support/client.ts";
import { type Launched, launchDev } from "../support/servers.ts";

const TOKEN = "a-token-for-the-cli-tests";
const STOPPED = 1;
let server: Launched & { gatewayPort: number };
let api: Api;

beforeAll(async () => {
  server = await launchDev({ config: { apps: { auth: { tokens: [{ subject: "ada", token: TOKEN }] } } } });
  api = connect(server.url, { token: TOKEN });
});
afterAll(() => server?.stop());

const idOf = (name, project = "p") => ({ project, domain: "d", name });
const fileOf = (...apps) => apps.map((app) => toJsonString(AppSchema, app)).join("\n---\n");
const cli = (line, { input = "", env = {}, more = [] } = {}) =>
  startCli(`127.0.0.1:${server.port}`, [...line.split(" "), ...more], {
    input,
    env: { FLYTE_APPS_TOKEN: TOKEN, ...env },
  }).done;
const failure = (text) => ({ code: 1, stdout: "", stderr: expect.stringContaining(text) });

test("deploys, breaks the app, says why, and rolls back", { timeout: 120_000 }, async () => {
  const first = await cli("deploy -", { input: fileOf(nodeApp(idOf("web"), { version: "first-secret" })) });
  expect(first).toMatchObject({ code: 0, stdout: `http://web-p-d.localhost:${server.gatewayPort}\n` });
  expect(first.stderr).toMatch(/^Created p\/d\/web\.\n.*is ready/s);

  const script = 'console.log("\\x1b[31mlast words\\x1b]0;title\\x07"); process.exit(3)';
  const input = fileOf(nodeApp(idOf("web"), { version: "second-secret", script }));
  const broken = await cli("deploy - --reason tuning", { input });
  expect(broken).toMatchObject(failure("exit code 3"));
  expect(broken.stderr).toMatch(/Last log lines of web-p-d-00002.*\n {2}last words\\u001b]0;title\\u0007\n/);
  expect(broken.stderr).not.toMatch(/listening|[^\n\P{Cc}]/u);
  expect((await cli("list --status failed")).stdout).toMatch(/^APP .*\np\/d\/web +Failed \(crash loop\) .*\n$/);

  const back = await cli("rollback web");
  expect(back).toMatchObject({ code: 0, stdout: first.stdout });
  expect((await callApp(back.stdout.trim())).body.env.VERSION).toBe("first-secret");

  expect((await cli("history web")).stdout).toMatch(/3 \(current\).*Rollback to version 1\n2 .* ada .*tuning\n1 /);
  for (const line of ["history web --changes", "history web -o json", "get web"]) {
    const { stdout } = await cli(line);
    expect(stdout).toMatch(/VERSION.*\(hidden\)/s);
    expect(stdout).not.toContain("-secret");
  }
  expect((await cli("history web 2 --show-env")).stdout).toContain('"first-secret" -> "second-secret"');
});

test("what get prints deploys as unchanged, also after the app has moved on", async () => {
  await api.apps.create({ app: nodeApp(idOf("saved")) });
  // As in a shell's pipeline, the input comes while deploy already runs.
  const input = cli("get p/d/saved -o yaml").then(({ stdout }) => sleep(500, stdout));
  expect(await cli("deploy -", { input })).toMatchObject({ code: 0, stderr: expect.stringContaining("is unchanged") });
  await api.apps.create({ app: nodeApp(idOf("saved"), { version: "2" }) });
  const again = await cli("deploy - --no-wait --reason again -o json", { input });
  expect(JSON.parse(again.stdout).metadata.revision).toBe("3");
});

test("deploys from flags, and then changes only what they name", async () => {
  const script = nodeApp(idOf("any")).spec.appPayload.value.command[2];
  const made = await cli("deploy flags --image one -e A=x=y -e B=2 --cpu 1 --min-replicas 1 -- node -e", {
    more: [script],
  });
  expect((await callApp(made.stdout.trim())).body.env).toMatchObject({ A: "x=y", B: "2" });
  const { metadata, spec } = JSON.parse((await cli("deploy flags --image two --unset-env B -o json")).stdout);
  expect(metadata.id).toMatchObject({ project: "default", domain: "development" });
  expect(spec.autoscaling.replicas).toEqual({ min: 1 });
  expect(spec.container).toEqual({
    image: "two",
    command: ["node", "-e", script],
    env: [{ key: "A", value: "x=y" }],
    resources: { requests: [{ name: "CPU", value: "1" }] },
  });
});

test("a dry run, or a bad file among good ones, writes nothing", async () => {
  const good = nodeApp(idOf("planned"));
  const refused = nodeApp(idOf("refused"), { autoscaling: { replicas: { min: 3, max: 1 } } });
  const plan = await cli("deploy - --dry-run", { input: fileOf(good, refused) });
  expect(plan.code).toBe(1);
  expect(plan.stdout).toMatch(/^p\/d\/planned would be created\.\n.*\+ spec.container.image: "node:24-alpine"/s);
  expect(plan.stderr).toContain("p/d/refused would be refused: spec.autoscaling.replicas.min");
  expect(await cli("deploy -", { input: `${fileOf(good)}\n---\nspce: {}` })).toMatchObject(
    failure("standard input, app 2: spce: unknown field; did you mean spec?"),
  );
  expect(await cli("deploy - -p other", { input: fileOf(good) })).toMatchObject(failure("--project says other"));
  await expect(api.get(idOf("planned"))).rejects.toThrow("not_found");
});

test("gives up waiting at the timeout", async () => {
  const input = fileOf(nodeApp(idOf("slow"), { script: "setInterval(() => {}, 1000)" }));
  expect(await cli("deploy - --timeout 300ms", { input })).toMatchObject(failure("not ready within --timeout"));
});

test("starts, restarts, stops and deletes", { timeout: 120_000 }, async () => {
  await api.apps.create({ app: nodeApp(idOf("cycle"), { desiredState: STOPPED }) });
  const url = (await cli("start cycle")).stdout.trim();
  const { pid } = (await callApp(url)).body;
  expect((await cli("logs cycle")).stdout).toBe("listening as 1\nrequest /\n");
  expect((await cli("logs cycle --tail 1 --prefix")).stdout).toMatch(/^cycle-p-d-\S+ request \/\n$/);
  const [replica] = JSON.parse((await cli("replicas cycle -o json")).stdout);
  expect((await cli(`replicas cycle --delete ${replica.metadata.id.name}`)).code).toBe(0);
  expect((await cli("restart cycle")).code).toBe(0);
  expect((await callApp(url)).body.pid).not.toBe(pid);
  expect((await cli("stop cycle")).stderr).toBe("Stopped p/d/cycle.\n");
  expect(await cli("restart cycle")).toMatchObject(failure("is stopped"));
  expect((await cli("delete cycle")).stderr).toBe("Deleted p/d/cycle.\n");
  expect(await cli("delete p/d/cycle")).toMatchObject(failure("p/d/cycle"));
  expect((await cli("delete cycle --ignore-not-found")).code).toBe(0);
});

test("a name that two apps have needs its project, and their text stays text", async () => {
  const profile = { shortDescription: "a\x1b[2J\x9b\nStatus: forged" };
  for (const project of ["one", "two"])
    await api.apps.create({ app: nodeApp(idOf("twin", project), { desiredState: STOPPED, profile }) });
  expect(await cli("get twin")).toMatchObject(failure("\n  one/d/twin\n  two/d/twin\n"));
  expect((await cli("get twin", { env: { FLYTE_APPS_PROJECT: "two" } })).stdout).toMatch(
    /two\/d\/twin\nDescription: +a\\u001b\[2J\\u009b\\u000aStatus: forged\n/,
  );
});

test("says what to change when it cannot reach the server or is not let in", async () => {
  const closed = `127.0.0.1:${await freePort()}`;
  const unreachable = await cli(`--endpoint ${closed} watch`);
  expect(unreachable).toMatchObject(failure(`cannot reach the control plane at http://${closed}`));
  expect(unreachable.stderr).toContain("FLYTE_APPS_ENDPOINT");
  expect(await cli("list --token wrong")).toMatchObject(failure("FLYTE_APPS_TOKEN"));
  expect(await cli("data-plane --token x")).toMatchObject(failure("data-plane does not take --token"));
});

import { phaseOf, Status_DeploymentStatus } from "@flyte-apps/shared/api";
import { expect, onTestFinished, test } from "vitest";
import { callApp, nodeApp } from "../support/apps.ts";
import { startCli } from "../support/cli.ts";
import { connect } from "../support/client.ts";
import { PATIENCE } from "../support/local-plane.ts";
import { launchDev } from "../support/servers.ts";

const token = "the-token-of-the-only-caller";
const apps = { auth: { tokens: [{ subject: "admin", token }] }, gate: { enabled: true } };
const [WEB, HELD] = ["web", "held"].map((name) => ({ project: "shop", domain: "prod", name }));

test("move --all fails no request, and goes on past an app that cannot move", async () => {
  const before = await launchDev({ config: { apps, internalApps: { tenants: { enabled: false } } } });
  const old = connect(before.url, { token });
  for (const id of [WEB, HELD]) {
    await old.apps.create({ app: nodeApp(id) });
    await expect.poll(async () => phaseOf(await old.get(id)), PATIENCE).toBe(Status_DeploymentStatus.ACTIVE);
  }
  await old.admin.deploy({ app: nodeApp(HELD, { version: "2" }), rollout: { hold: true } });
  await before.stop();

  const dev = await launchDev({ config: { apps }, stateDir: before.stateDir });
  onTestFinished(async () => void (await dev.stop()));
  const api = connect(dev.url, { token });
  const cli = (...args) => startCli(dev.url, args, { env: { FLYTE_APPS_TOKEN: token } }).done;
  await expect.poll(async () => phaseOf(await api.get(WEB)), PATIENCE).toBe(Status_DeploymentStatus.ACTIVE);
  const call = async () => callApp(`http://web-shop-prod.localhost:${dev.gatewayPort}`, undefined, { token });
  const oldProcess = (await call()).body.pid;

  const planned = await cli("move", "--all", "--dry-run");
  expect(planned.stdout).toMatch(/shop\/prod\/held: from flyte to flyte-shop-prod-\w+\n {2}in the way: .*roll back/);
  expect((await api.get(WEB)).status.k8sMetadata.namespace).toBe("flyte");

  const answers = [];
  let hasMoved = false;
  const load = (async () => {
    while (!hasMoved || answers.at(-1)?.body.pid === oldProcess) answers.push(await call());
  })();
  const moved = await cli("move", "--all");
  hasMoved = true;
  await load;
  expect(moved).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/held stays.*Moved shop\/prod\/web to.*1 of 2/s),
  });
  expect(new Set(answers.map(({ status }) => status))).toEqual(new Set([200]));
  expect(new Set(answers.map(({ body }) => body.pid)).size).toBe(2);
  expect((await cli("move", "web")).stdout).toMatch(/is in flyte-shop-prod-\w+ already/);
});

import { afterAll, expect, test } from "vitest";
import { startCli } from "../support/cli.ts";
import { launchDev } from "../support/servers.ts";

const tenants = {
  quota: { cpu: "2", memory: "1Gi" },
  overrides: { "search/prod": { quota: { gpus: "0", apps: "3" } } },
};
const dev = await launchDev({ config: { internalApps: { tenants } } });
afterAll(() => dev.stop());
const run = (...args) => startCli(dev.url, args).done;
const deploy = (id, ...flags) =>
  run("deploy", id, "--image", "node", "--no-wait", ...flags, "--", "node", "-e", "setInterval(() => {}, 1000)");

test("`project` shows use against quota, and a deploy past it says what is left", async () => {
  expect(await deploy("search/prod/web", "--cpu", "500m", "--min-replicas", "2")).toMatchObject({ code: 0 });
  expect(await deploy("ads/dev/web")).toMatchObject({ code: 0 });
  const { stdout } = await run("project", "search");
  const rows = stdout.trim().split("\n");
  expect(rows.map((row) => row.split(/ {2,}/))).toEqual([
    ["TENANT", "RESOURCE", "USED", "RESERVED", "QUOTA", "ROOM", "NAMESPACE"],
    ["search/prod", "CPU", "1.05", "1.05", "2", "0.95 left", expect.stringMatching(/^flyte-search-prod-/)],
    ["search/prod", "Memory", "512Mi", "512Mi", "1Gi", "512Mi left"],
    ["search/prod", "GPUs", "0", "0", "0", "0 left"],
    ["search/prod", "Apps", "1", "1", "3", "2 left"],
  ]);

  const json = async (...args) => JSON.parse((await run("project", ...args, "-o", "json")).stdout);
  expect((await json()).map(({ project }) => project)).toEqual(["ads", "search"]);
  expect((await json("-p", "new", "-d", "dev"))[0].usage).toEqual([
    { resource: "cpu", used: 0, reserved: 0, limit: 2 },
    { resource: "memory", used: 0, reserved: 0, limit: 2 ** 30 },
    { resource: "gpus", used: 0, reserved: 0 },
    { resource: "apps", used: 0, reserved: 0 },
  ]);

  const refused = await deploy("search/prod/big", "--cpu", "1");
  expect(refused.code).toBe(1);
  expect(refused.stderr).toContain("CPU: needs 1.025 for 1 replica; 1.05 of 2 used");
});

test("`project` says so when there is nothing to show, and refuses a name that cannot be one", async () => {
  expect(await run("project", "unused")).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("No apps in project"),
  });
  expect(await run("project", "search/prod")).toMatchObject({ code: 1, stderr: expect.stringContaining("must be") });
});

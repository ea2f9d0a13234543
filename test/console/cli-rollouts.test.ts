import { toJsonString } from "@bufbuild/protobuf";
import { AppSchema } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { CRASH, callApp, nodeApp } from "../support/apps.ts";
import { startCli } from "../support/cli.ts";
import { eventually } from "./browser.ts";
import { idFor, withDev } from "./dev-server.ts";
import { ANSWERS_500, steadyLoad } from "./steady-load.ts";

const { server, api } = await withDev();
const start = (line, options?) => startCli(server.url, line.trim().split(" "), options);
const cli = (line, options?) => start(line, options).done;
const fileOf = (name, changes) => ({ input: toJsonString(AppSchema, nodeApp(idFor(name), changes)) });
const deploy = (name, changes = {}, flags = "") => cli(`deploy - ${flags}`, fileOf(name, changes));
const deployFirst = async (name) => (await deploy(name)).stdout.trim();
const versionAt = async (url) => (await callApp(url.trim())).body.env.VERSION;
const ended = (code, pattern) => ({ code, stderr: expect.stringMatching(pattern) });
const LISTENS_THEN_EXITS = `
require("node:http").createServer().listen(process.env.PORT);
setTimeout(() => process.exit(3), 2000);`;
const QUICK = "--step 2s --min-requests 5 --max-latency-ratio 1000";

test("a healthy canary shows each step's split and figures, and ends with all the traffic", async () => {
  const url = await deployFirst("healthy");
  const plan = await deploy("healthy", { version: "2" }, "--canary 20,60 --dry-run");
  expect(plan.stdout).toMatch(/would take these steps:\n {2}1\. .*20%.*60%/s);

  await using _ = steadyLoad(url);
  // The gateway's counts take up to 4 s to reach the command, so a quicker step could end before it shows any.
  const flags = `--canary 20,60 ${QUICK.replace("2s", "7s")}`;
  const { code, stdout, stderr } = await deploy("healthy", { version: "2" }, flags);
  expect([code, stdout]).toEqual([0, `${url}\n`]);
  expect(stderr).toMatch(/Canary at 20%, step 1 of 2\n.*Canary at 60%, step 2 of 2\n.*is ready/s);
  expect(stderr).toMatch(
    /Version 1 \(old\): 80% of traffic, 1 ready, \d+ requests, 0% failed, [\d.]+ ms\n +Version 2 \(new\): 20%/,
  );
  expect((await cli("history healthy")).stdout).toMatch(/\n2 \(current\) +Served +100% .*\n1 +Served +- /);
});

test("a canary that answers 500 is taken back, and deploy exits with 1 and the evidence", async () => {
  const url = await deployFirst("sick");
  await using _ = steadyLoad(url);
  const result = await deploy("sick", { script: ANSWERS_500 }, `--canary 30 ${QUICK}`);
  expect(result).toMatchObject({ stdout: "", ...ended(1, /error: shop\/dev\/sick version 2: Failed.*5xx/s) });
  expect(await versionAt(url)).toBe("1");
  expect((await cli("get sick")).stdout).toMatch(/Rollout: +Aborted\n +Version 1 \(old\): 100%.*\n.*100% failed/);
  expect((await cli("history sick")).stdout).toMatch(/\n2 \(current\) +Failed +- .*\n1 +Served +100% /);
  expect((await cli("history sick 2")).stdout).toMatch(/\n {2}Failed\n.*5xx/);
});

test("after an abort, a stop and a start, a restart and an edit all keep to the serving version", async () => {
  const url = await deployFirst("kept");
  await deploy("kept", { version: "2" }, "--hold");
  await cli("abort kept");
  await cli("stop kept");
  for (const command of ["start", "restart"]) {
    const runs = ended(0, "shop/dev/kept runs version 1, as its newest has failed");
    expect(await cli(`${command} kept`)).toMatchObject({ stdout: `${url}\n`, ...runs });
    await eventually(() => versionAt(url)).toBe("1");
  }
  const startsFromServing = ended(0, "Version 2 has failed, so this change starts from version 1");
  expect(await cli("deploy kept --max-replicas 2 --dry-run")).toMatchObject(startsFromServing);
  expect(await cli("deploy kept --max-replicas 2")).toMatchObject(startsFromServing);
  expect(await versionAt(url)).toBe("1");
  expect((await cli("history kept")).stdout).toMatch(/\n3 \(current\) +Served +100% .*\n2 +Failed /);
});

test("a held version answers at its own URL until it is promoted or aborted", async () => {
  const url = await deployFirst("held");
  const held = await deploy("held", { version: "2" }, "--hold");
  expect(held).toMatchObject(ended(0, "flyte-apps promote shop/dev/held"));
  expect([await versionAt(held.stdout), await versionAt(url)]).toEqual(["2", "1"]);
  expect((await cli("get held")).stdout).toMatch(new RegExp(`Preview: +${held.stdout}`));
  expect((await cli("promote held 1")).code).toBe(1);
  expect(await cli("promote held 2")).toMatchObject({ code: 0, stdout: `${url}\n` });
  expect(await versionAt(url)).toBe("2");

  await deploy("held", { version: "3" }, "--hold");
  expect(await cli("abort held --reason ugly")).toMatchObject({ stdout: "", ...ended(0, "ugly") });
  expect(await versionAt(url)).toBe("2");
  expect((await cli("promote held")).code).toBe(1);
});

test("a canary with no requests says so, and the deploy that waits for it fails when someone aborts", async () => {
  await deployFirst("quiet");
  const waiting = start("deploy - --canary 10 --step 1s", fileOf("quiet", { version: "2" }));
  await eventually(async () => (await cli("get quiet")).stdout).toMatch(/Canary at 10%.*\n.*\n.*\n.*requests/);
  expect(await deploy("quiet", { version: "2" }, "--timeout 1s")).toMatchObject(
    ended(1, /goes on.\n {2}Canary at 10%/),
  );
  await cli("abort quiet --no-wait");
  expect(await waiting.done).toMatchObject(ended(1, "version 2: Failed"));
});

test("a kept policy is shown, followed, overridden and cleared", async () => {
  const url = await deployFirst("ruled");
  expect((await cli("policy ruled --hold --canary 25")).stdout).toMatch(
    /^Preview until promoted, then a canary at 25%, for 2m/,
  );
  expect((await cli("get ruled")).stdout).toMatch(/Policy: +Preview until/);
  expect(JSON.parse((await cli("policy ruled -o json")).stdout)).toMatchObject({ hold: true, canary: { steps: [25] } });
  expect(await deploy("ruled", { version: "2" })).toMatchObject(ended(0, "is held"));
  await cli("promote ruled --no-wait");
  expect(await cli("promote ruled --no-wait")).toMatchObject(ended(0, /promoted already.*add --skip-canary/));
  expect((await cli("promote ruled --skip-canary")).code).toBe(0);
  expect((await deploy("ruled", { version: "3" }, "--at-once")).stdout).toBe(`${url}\n`);
  expect(await versionAt(url)).toBe("3");
  expect(await cli("policy ruled --clear")).toMatchObject({ stdout: "", ...ended(0, "has no rollout policy") });
});

test("a replace that fails, at once or after it has listened, brings the old version back", async () => {
  const url = await deployFirst("swapped");
  expect(await deploy("swapped", { script: CRASH }, "--replace")).toMatchObject(ended(1, "exit code 3"));
  expect(await versionAt(url)).toBe("1");
  expect(await deploy("swapped", { script: LISTENS_THEN_EXITS }, "--replace")).toMatchObject(
    ended(1, /Version 1 has all the traffic.*To go back to version 1:/s),
  );
  expect(await versionAt(url)).toBe("1");
});

test("rollback passes over failed versions, and warns before it goes to one", async () => {
  const url = await deployFirst("twice");
  await deploy("twice", { version: "2", script: CRASH });
  expect(await deploy("twice", { version: "3", script: CRASH })).toMatchObject(ended(1, "To go back to version 1:"));
  expect(await cli("rollback twice")).toMatchObject(ended(0, "back to version 1, as version 4"));
  expect(await versionAt(url)).toBe("1");

  const declined = await cli("rollback twice 2", { isTTY: true, input: "\n" });
  expect(declined).toMatchObject(ended(1, /^warning: .*failed.*all the same\?.*nothing was rolled back/s));
  expect((await api.get(idFor("twice"))).metadata.revision).toBe(4n);
  expect(await cli("rollback twice 2 --no-wait")).toMatchObject(ended(0, /^warning: .*as version 5/s));
});

test.each([
  ["--step 1m", "--step needs --canary"],
  ["--canary ten", '--canary must be whole percentages, such as 10,50 (got "ten")'],
  ["--canary 50,10", "--canary must be 1 to 10 rising percentages"],
  ["--canary 10 --step 500ms", "--step must be from 1s to 24h"],
  ["--canary 10 --max-latency-ratio 0.5 --dry-run", "--max-latency-ratio must be from 1 to 1000"],
  ["--replace --hold", "cannot be used with"],
  ["--at-once --canary 10", "cannot be used with"],
])("deploy %s is refused, and writes nothing", async (flags, words) => {
  expect(await deploy("never", {}, flags)).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
  await expect(api.get(idFor("never"))).rejects.toThrow("not_found");
});

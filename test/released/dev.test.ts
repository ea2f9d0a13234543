import { cpSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Status_DeploymentStatus as Phase, phaseOf } from "@flyte-apps/shared/api";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { PATIENCE } from "../support/access.ts";
import { callApp } from "../support/apps.ts";
import { type Api, connect } from "../support/client.ts";
import { type Launched, launchDev, scratchFolder } from "../support/servers.ts";
import { expectSameAnswers, idOf, listedNames, setState } from "./answers.ts";
import { emptyCaller } from "./call-method.ts";
import { RELEASES } from "./releases.ts";

// These tests share one process, and each starts from what the one before it left.
describe.each(RELEASES)("dev, on the state folder of $name", ({ path, read }) => {
  const apps = read("dev/answers.json");
  const routes = read("routes.json");
  const inPhase = (phase) => apps.filter((recorded) => recorded.phase === phase);
  let dev: Launched & { stateDir: string };
  let api: Api;

  beforeAll(async () => {
    const stateDir = scratchFolder();
    cpSync(path("dev/state"), stateDir, { recursive: true });
    dev = await launchDev({ stateDir });
    api = connect(dev.url);
  });
  afterAll(() => dev?.stop());

  /** Every recorded app answers with its VERSION variable, which is the number of the version that set it. */
  function untilServing(recorded, version: string) {
    return vi.waitFor(async () => {
      const app = await api.get(idOf(recorded));
      expect(phaseOf(app)).toBe(Phase.ACTIVE);
      const url = app.status.ingress?.publicUrl ?? "";
      expect(URL.parse(url)?.hostname).toBe(recorded.host);
      if (url) expect(await callApp(url)).toEqual({ status: 200, body: version });
    }, PATIENCE);
  }

  test("gives the same apps and history", async () => {
    expect(await listedNames(api)).toEqual(apps.map((recorded) => idOf(recorded).name));
    for (const recorded of apps) await expectSameAnswers(api, recorded);
  });

  test("runs the running apps at the same hosts, and leaves the stopped ones stopped", async () => {
    for (const recorded of inPhase("ACTIVE")) await untilServing(recorded, recorded.app.metadata.revision);
    for (const recorded of inPhase("STOPPED")) {
      expect(phaseOf(await api.get(idOf(recorded)))).toBe(Phase.STOPPED);
      expect((await api.admin.listReplicas({ appId: idOf(recorded) })).replicas).toEqual([]);
    }
  });

  test.each(routes.pages)("answers GET $path", async ({ path, status, type }) => {
    const response = await fetch(dev.url + path, { redirect: "manual" });
    await response.arrayBuffer();
    expect([response.status, response.headers.get("content-type")?.split(";")[0]]).toEqual([status, type]);
  });

  test.each(routes.methods)("serves %s", async (method) => {
    const outcome = await emptyCaller(path("protos.binpb"), dev.url)(method);
    expect(["ok", "invalid_argument", "not_found"]).toContain(outcome);
  });

  test("starts the stopped apps", async () => {
    for (const recorded of inPhase("STOPPED")) await setState(api, idOf(recorded), "ACTIVE");
    for (const recorded of inPhase("STOPPED")) await untilServing(recorded, recorded.app.metadata.revision);
  });

  test("rolls back to the first version", async () => {
    for (const recorded of apps.filter(({ versions }) => versions.length > 1)) {
      const { app } = await api.admin.rollback({ appId: idOf(recorded), revision: 1n });
      expect(app.metadata.revision).toBe(BigInt(recorded.app.metadata.revision) + 1n);
      await untilServing(recorded, "1");
    }
  });

  test("stops and deletes every app", async () => {
    for (const recorded of apps) await setState(api, idOf(recorded), "STOPPED");
    for (const appId of apps.map(idOf)) {
      await vi.waitFor(async () => expect((await api.admin.listReplicas({ appId })).replicas).toEqual([]), PATIENCE);
      await api.apps.delete({ appId });
    }
    await vi.waitFor(async () => expect(await listedNames(api)).toEqual([]), PATIENCE);
    for (const folder of readdirSync(path("dev/state"))) expect(readdirSync(join(dev.stateDir, folder))).toEqual([]);
  });
});

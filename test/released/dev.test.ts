import { hash } from "node:crypto";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Code } from "@connectrpc/connect";
import { Status_DeploymentStatus as Phase, phaseOf } from "@flyte-apps/shared/api";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { PATIENCE } from "../support/access.ts";
import { callApp } from "../support/apps.ts";
import { type Api, connect } from "../support/client.ts";
import { type Launched, launchDev, scratchFolder } from "../support/servers.ts";
import { expectSameAnswers, idOf, listedNames, rolloutAnswer, secretUses, setState } from "./answers.ts";
import { emptyCaller } from "./call-method.ts";
import { RELEASES } from "./releases.ts";

// These tests share one process, and each starts from what the one before it left.
describe.each(RELEASES)("dev, on the state folder of $name", ({ path, read, readOr }) => {
  const apps = read("dev/answers.json");
  const config = readOr("dev/config.json", {});
  const token = config.apps?.auth.tokens[0].token ?? "";
  const routes = read("routes.json");
  const inPhase = (phase) => apps.filter((recorded) => recorded.phase === phase);
  let dev: Launched & { stateDir: string };
  let api: Api;

  beforeAll(async () => {
    const stateDir = scratchFolder();
    cpSync(path("dev/state"), stateDir, { recursive: true });
    dev = await launchDev({ stateDir, config });
    api = connect(dev.url, { token });
  });
  afterAll(() => dev?.stop());

  /** Every recorded app answers with its VERSION variable, which is the number of the version that set it. */
  function untilServing(recorded, version: string, phase = "ACTIVE") {
    return vi.waitFor(async () => {
      const app = await api.get(idOf(recorded));
      expect(phaseOf(app)).toBe(Phase[phase]);
      const url = app.status.ingress?.publicUrl ?? "";
      expect(URL.parse(url)?.hostname).toBe(recorded.host);
      if (url) expect(await callApp(url, undefined, { token })).toEqual({ status: 200, body: version });
    }, PATIENCE);
  }

  test("gives the same apps and history", async () => {
    expect(await listedNames(api)).toEqual(apps.map((recorded) => idOf(recorded).name));
    for (const recorded of apps) {
      // No pod outlasts a restart, so the traffic and the newest version's fate are not as they were.
      const versions = recorded.versions.map(({ trafficPercent, knativeRevision, fate, cause, ...version }, index) =>
        index > 0 && fate ? { ...version, fate } : version,
      );
      await expectSameAnswers(api, { ...recorded, versions });
    }
  });

  test("gives the same secrets, and each app the value from its narrowest scope", async () => {
    expect(await secretUses(api)).toMatchObject(readOr("dev/secrets.json", []));
    // Each recorded secret's value is the name of its scope.
    for (const { secret, apps: users = [] } of readOr("dev/secrets.json", [])) {
      const scope = ["project", "domain"].find((part) => secret.id[part]) ?? "all";
      for (const id of users) {
        const url = `${(await api.get(id)).status.ingress.publicUrl}/${secret.id.name}`;
        await expect.poll(() => callApp(url, undefined, { token }), PATIENCE).toEqual({ status: 200, body: scope });
      }
    }
  });

  test("finds the uploads under the same names, and keeps other content out of a named folder", async () => {
    for (const { request, content } of readOr("dev/uploads.json", [])) {
      const locate = (text) =>
        api.dataProxy.createUploadLocation({ ...request, contentMd5: hash("md5", text, "buffer") });
      if (request.filenameRoot) await expect(locate("other")).rejects.toMatchObject({ code: Code.AlreadyExists });
      expect(readFileSync(new URL((await locate(content)).nativeUrl), "utf8")).toBe(content);
    }
  });

  test("runs the running apps at the same hosts, and leaves the stopped ones stopped", async () => {
    for (const recorded of inPhase("ACTIVE")) await untilServing(recorded, recorded.app.metadata.revision);
    for (const recorded of inPhase("STOPPED")) {
      expect(phaseOf(await api.get(idOf(recorded)))).toBe(Phase.STOPPED);
      expect((await api.admin.listReplicas({ appId: idOf(recorded) })).replicas).toEqual([]);
    }
  });

  test("serves each app's subdomain, and asks for a token wherever the gate did", async () => {
    for (const { app, host } of inPhase("ACTIVE").filter(({ host }) => host && config.apps?.gate.enabled)) {
      const { subdomain } = app.spec.ingress ?? {};
      for (const name of [host, subdomain && `${subdomain}.localhost`].filter(Boolean)) {
        const call = (options) => callApp(`http://${name}:${dev.gatewayPort}`, `127.0.0.1:${dev.gatewayPort}`, options);
        expect(await call({ token })).toEqual({ status: 200, body: app.metadata.revision });
        expect((await call({})).status).toBe(app.spec.securityContext?.allowAnonymous ? 200 : 401);
      }
    }
  });

  test("brings back the old version of each app that was in a rollout, and takes that up where it was", async () => {
    for (const recorded of apps.filter(({ getRollout }) => getRollout?.rollout)) {
      const phaseNow = async () => (await rolloutAnswer(api, recorded)).rollout?.phase;
      await expect.poll(phaseNow, PATIENCE).toBe(recorded.getRollout.rollout.phase);
      await untilServing(recorded, "1", recorded.phase);
    }
  });

  test.each(routes.pages)("answers GET $path", async ({ path, status, type }) => {
    const response = await fetch(dev.url + path, { redirect: "manual", headers: { authorization: `Bearer ${token}` } });
    await response.arrayBuffer();
    expect([response.status, response.headers.get("content-type")?.split(";")[0]]).toEqual([status, type]);
  });

  test.each(routes.methods)("serves %s", async (method) => {
    const outcome = await emptyCaller(path("protos.binpb"), dev.url, token)(method);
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
    for (const folder of ["services", "revisions", "controllerrevisions"])
      expect(readdirSync(join(dev.stateDir, folder))).toEqual([]);
  });
});

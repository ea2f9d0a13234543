import { Status_DeploymentStatus as Phase, phaseOf, verdictOf } from "@flyte-apps/shared/api";
import { expect } from "vitest";
import { nodeApp } from "./apps.ts";
import type { Api } from "./client.ts";

const PATIENCE = { timeout: 50_000, interval: 50 };

/** A page whose script has the build in its name, as bundlers make them. No other version has that script. */
export const HASHED_ASSETS = `
const script = "/main." + process.env.VERSION + ".js";
require("node:http").createServer((request, response) => {
  if (request.headers.cookie) return response.writeHead(500).end();
  if (request.url === "/") return response.setHeader("content-type", "text/html").end('<script src="' + script + '"></script>');
  if (request.url !== script) return response.writeHead(404).end();
  response.end("window.version = " + process.env.VERSION);
}).listen(process.env.PORT);`;

/** Deploys version 1 of an open app, and then version 2 as a canary. Resolves once the first step has begun. */
export async function startCanary(api: Api, name: string, script: string, canary: object) {
  const appId = { project: "p", domain: "d", name };
  const appOf = (version) => nodeApp(appId, { version, script, securityContext: { allowAnonymous: true } });
  await api.admin.deploy({ app: appOf("1") });
  await expect.poll(async () => phaseOf(await api.get(appId)), PATIENCE).toBe(Phase.ACTIVE);
  await api.admin.deploy({ app: appOf("2"), rollout: { canary } });
  const rollout = async () => (await api.admin.getRollout({ appId })).rollout;
  await expect.poll(async () => (await rollout())?.stepEndsAt, PATIENCE).toBeDefined();
  return {
    url: new URL((await api.get(appId)).status.ingress.publicUrl),
    rollout,
    /** Resolves to the status's message once the app is in this phase. */
    async endsAs(phase: Phase) {
      await expect.poll(async () => phaseOf(await api.get(appId)), PATIENCE).toBeOneOf([Phase.ACTIVE, Phase.FAILED]);
      const app = await api.get(appId);
      expect(phaseOf(app), verdictOf(app).message).toBe(phase);
      return verdictOf(app).message;
    },
  };
}

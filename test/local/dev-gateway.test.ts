import { Status_DeploymentStatus as Phase, phaseOf } from "@flyte-apps/shared/api";
import { afterAll, expect, test } from "vitest";
import { callApp, nodeApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { rawHttp } from "../support/raw-http.ts";
import { launchDev } from "../support/servers.ts";

// `dev` with no configuration, whose gateway asks a gate that is off.

const dev = await launchDev();
afterAll(() => dev.stop());
const api = connect(dev.url);

const ECHO = `require("node:http").createServer((request, response) => response.end(JSON.stringify(request.headers)))
  .listen(process.env.PORT)`;

/** Resolves to the app's URL at the first moment that Get says ACTIVE. */
async function deploy(name, spec = {}) {
  const id = { project: "p", domain: "d", name };
  let { app } = await api.apps.create({ app: nodeApp(id, { script: ECHO, ...spec }) });
  while (![Phase.ACTIVE, Phase.FAILED].includes(phaseOf(app))) app = await api.get(id);
  return app.status.ingress.publicUrl;
}

test("an app answers with no login as soon as it is ACTIVE, also at a subdomain", async () => {
  expect((await callApp(await deploy("plain"))).status).toBe(200);
  const url = await deploy("named", { ingress: { subdomain: "shop" } });
  expect([new URL(url).hostname, (await callApp(url)).status]).toEqual(["shop.localhost", 200]);
});

test("an app gets its own Authorization, and no name that a caller claims", async () => {
  const { host } = new URL(await deploy("echo"));
  const claims = { "x-forwarded-user": "admin", "flyte-authorization": "Bearer any" };
  const headers = { host, authorization: "Bearer own", connection: "close", ...claims };
  const got = JSON.parse((await rawHttp(`http://127.0.0.1:${dev.gatewayPort}`, { headers })).body);
  expect(got.authorization).toBe("Bearer own");
  expect(Object.keys(got).filter((name) => name in claims)).toEqual([]);
});

test("a private app has no host at the gateway", async () => {
  expect(await deploy("hidden", { ingress: { private: true } })).toBe("");
  expect((await callApp(`http://hidden-p-d.localhost:${dev.gatewayPort}`)).status).toBe(404);
});

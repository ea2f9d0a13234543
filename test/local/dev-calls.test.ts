import { readdirSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-node";
import { TenantService } from "@flyte-apps/shared/api";
import { expect, onTestFinished, test } from "vitest";
import { PATIENCE } from "../support/access.ts";
import { callApp, nodeApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { launchDev } from "../support/servers.ts";

/** At /call/X it calls the URL in its variable X, or else its tenant's app X, and claims to be another app. */
const SCRIPT = `
const http = require("node:http");
http.createServer((request, response) => {
  const [, action, name] = request.url.split("/");
  if (action !== "call") return response.end("called by " + request.headers["x-forwarded-app"]);
  const { host, port } = new URL(process.env[name] ?? process.env.INTERNAL_APP_ENDPOINT_PATTERN.replace("{app_fqdn}", name));
  const headers = { host, "x-forwarded-app": "forged" };
  http.get({ host: "127.0.0.1", port, headers }, (answer) => answer.pipe(response.writeHead(answer.statusCode)));
}).listen(process.env.PORT);`;

const WEB = { project: "red", domain: "dev", name: "web" };
const MODEL = { ...WEB, name: "model" };
const STRANGER = { project: "blue", domain: "dev", name: "stranger" };

async function startDev(options = {}) {
  const dev = await launchDev(options);
  onTestFinished(() => dev.stop());
  const api = connect(dev.url);
  return {
    ...dev,
    api,
    tenants: createClient(TenantService, createConnectTransport({ baseUrl: dev.url, httpVersion: "1.1" })),
    async deploy(id, { env = {}, ...spec } = {}) {
      const app = nodeApp(id, { script: SCRIPT, ...spec });
      for (const [key, value] of Object.entries(env))
        app.spec.appPayload.value.env.push({ ...app.spec.appPayload.value.env[0], key, value });
      await api.apps.create({ app });
    },
    calling: ({ name, project, domain }, callee) =>
      expect.poll(
        () => callApp(`http://${name}-${project}-${domain}.localhost:${dev.gatewayPort}/call/${callee}`),
        PATIENCE,
      ),
  };
}

test("an app calls its tenant's private app, and another tenant's once it is admitted, also after a restart", async () => {
  const dev = await startDev();
  await dev.deploy(MODEL, { ingress: { private: true } });
  await dev.deploy(WEB);
  await dev.calling(WEB, "model").toEqual({ status: 200, body: "called by red/dev/web" });
  expect(dev.output()).toContain("not walled off");

  const { url } = await dev.tenants.getCallers({ appId: MODEL });
  await dev.deploy(STRANGER, { env: { MODEL: url, DIRECT: url.replace("//model.", "//model-red-dev.") } });
  const refused = { status: 404, body: expect.stringContaining("does not admit this app") };
  await dev.calling(STRANGER, "MODEL").toEqual(refused);
  await dev.calling(STRANGER, "DIRECT").toEqual(refused);
  await dev.tenants.changeCallers({ appId: MODEL, add: [STRANGER] });
  await dev.calling(STRANGER, "MODEL").toEqual({ status: 200, body: "called by blue/dev/stranger" });
  await expect.poll(() => readdirSync(join(dev.stateDir, "coreservices")), PATIENCE).toHaveLength(3);
  await dev.stop();

  const again = await startDev({ stateDir: dev.stateDir });
  await again.calling(STRANGER, "MODEL").toEqual({ status: 200, body: "called by blue/dev/stranger" });
});

test("with one namespace, apps call each other directly", async () => {
  const dev = await startDev({ config: { internalApps: { tenants: { enabled: false } } } });
  await dev.deploy(MODEL, { ingress: { private: true } });
  await dev.deploy(WEB);
  await dev.calling(WEB, "model").toMatchObject({ status: 200 });
  expect(readdirSync(join(dev.stateDir, "namespaces"))).toEqual([]);
});

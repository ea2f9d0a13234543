import { once } from "node:events";
import { connect as connectHttp2 } from "node:http2";
import { INTERNAL_HEADER } from "@flyte-apps/server";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stoppedApp } from "../support/access.ts";
import { connect } from "../support/client.ts";
import { logLines } from "../support/observed.ts";
import { postJson, rawHttp } from "../support/raw-http.ts";
import { launchDev } from "../support/servers.ts";

const LIST = "/flyteidl2.app.AppService/List";
const SHARED_TOKEN = "a-token-that-unified-mode-ignores";

let dev: Awaited<ReturnType<typeof launchDev>>;
beforeAll(async () => {
  dev = await launchDev({ config: { apps: { internalToken: SHARED_TOKEN } } });
});
afterAll(() => dev.stop());

test("a server without tokens warns once that it is open", () => {
  const warnings = logLines(dev).filter(({ level }) => level === "warn");
  expect(warnings).toMatchObject([{ msg: expect.stringMatching(/the API is open.*apps\.auth/) }]);
});

test.each([{}, { auth: { tokens: [{ subject: "me", token: SHARED_TOKEN }] } }])(
  'dev with %j refuses the origin "*"',
  async (apps) => {
    const config = { apps: { ...apps, cors: { allowedOrigins: ["*"] } } };
    await expect(launchDev({ config })).rejects.toThrow('apps.cors.allowedOrigins: "*"');
  },
);

test("a client cannot name the actor", async () => {
  const id = { project: "p", domain: "d", name: "web" };
  const { apps, admin } = connect(dev.url);
  await apps.create({ app: stoppedApp(id) }, { headers: { [INTERNAL_HEADER.subject]: "claimed" } });
  expect((await admin.listVersions({ appId: id })).versions).toMatchObject([{ actor: "" }]);
});

test("/internal stays closed, even to the configured token", async () => {
  for (const headers of [{}, { authorization: `Bearer ${SHARED_TOKEN}` }])
    expect((await postJson(`${dev.url}/internal${LIST}`, {}, headers)).status).toBe(401);
});

test.each([
  ["localhost", 200],
  ["127.0.0.1", 200],
  ["[::1]", 200],
  ["example.test", 403],
  ["localhost.example.test", 403],
  ["127.0.0.1.example.test", 403],
  ["web-p-d.localhost", 403],
])("dev answers the host %s with %i", async (name, status) => {
  const host = `${name}:${dev.port}`;
  expect((await postJson(dev.url + LIST, {}, { host })).status).toBe(status);
  expect((await rawHttp(`${dev.url}/metrics`, { headers: { host } })).status).toBe(status);
  const session = connectHttp2(dev.url);
  const [headers] = await once(session.request({ ":path": "/healthz", ":authority": host }), "response");
  session.destroy();
  expect(headers[":status"]).toBe(status);
});

test("dev answers its own origin and no other", async () => {
  expect((await postJson(dev.url + LIST, {}, { origin: dev.url })).status).toBe(200);
  for (const origin of ["https://example.test", `http://127.0.0.1:${dev.gatewayPort}`, "null", "*", ""])
    expect((await postJson(dev.url + LIST, {}, { origin })).status, origin).toBe(403);
});

test("a form's content type is refused, so a page cannot write without a preflight", async () => {
  expect((await postJson(dev.url + LIST, {}, { "content-type": "text/plain" })).status).toBe(415);
});

test("an open server calls its caller anonymous, and has no login", async () => {
  const call = (method) => postJson(`${dev.url}/flyteidl2.auth.${method}`, {});
  expect(JSON.parse((await call("IdentityService/UserInfo")).body)).toEqual({
    name: "anonymous",
    additionalClaims: { flyte_apps_rights: { call: ["*"], read: ["*"], write: ["*"] } },
  });
  expect((await call("AuthMetadataService/GetOAuth2Metadata")).body).toContain("apps.auth.oidc is not set");
});

import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { stoppedApp, untilCached } from "../support/access.ts";
import { connect } from "../support/client.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { GET_PATH, postJson, rawHttp } from "../support/raw-http.ts";
import { launchControlPlane, launchDev } from "../support/servers.ts";

const UI = "https://ui.example.test";
const TOKEN = "the-token-of-a-web-page";
const ID = { project: "p", domain: "d", name: "web" };
const ALLOW = "access-control-allow-origin";

function preflight(url, origin) {
  return rawHttp(url + GET_PATH, { method: "OPTIONS", headers: { origin, "access-control-request-method": "POST" } });
}

describe("a listed origin", () => {
  let dev: Awaited<ReturnType<typeof launchDev>>;
  beforeAll(async () => {
    const apps = { cors: { allowedOrigins: [UI] }, auth: { tokens: [{ subject: "page", token: TOKEN }] } };
    dev = await launchDev({ config: { apps } });
    await connect(dev.url, { token: TOKEN }).apps.create({ app: stoppedApp(ID) });
  });
  afterAll(() => dev.stop());

  test("passes the preflight without a token", async () => {
    const { status, headers } = await preflight(dev.url, UI);
    expect([status, headers[ALLOW]]).toEqual([204, UI]);
    expect(headers["access-control-allow-headers"].split(", ")).toEqual(
      expect.arrayContaining(["Authorization", "Content-Type", "Connect-Protocol-Version", "X-Grpc-Web"]),
    );
    expect(headers).not.toHaveProperty("access-control-allow-credentials");
  });

  const query = (message) => new URLSearchParams({ connect: "v1", encoding: "json", message: JSON.stringify(message) });
  test.each([
    ["POST", (message, headers) => postJson(dev.url + GET_PATH, message, headers)],
    ["GET", (message, headers) => rawHttp(`${dev.url}${GET_PATH}?${query(message)}`, { headers })],
  ])("can read a Get by %s, whether cached, uncached or refused", async (_, get) => {
    const authorization = `Bearer ${TOKEN}`;
    const headers = { origin: UI, authorization };
    await untilCached(dev.url, () => get({ appId: ID }, headers));
    const cached = await get({ appId: ID }, headers);
    const publicUrl = JSON.parse(cached.body).app.status.ingress.publicUrl;
    const answers = [cached, await get({ ingress: { publicUrl } }, headers), await get({ appId: ID }, { origin: UI })];
    expect(answers.map(({ status }) => status)).toEqual([200, 200, 401]);
    for (const answer of answers) {
      expect(answer.headers).toMatchObject({
        [ALLOW]: UI,
        vary: expect.stringContaining("Origin"),
        "access-control-expose-headers": expect.stringContaining("Grpc-Status"),
      });
    }
    expect((await get({ appId: ID }, { authorization })).headers).not.toHaveProperty(ALLOW);
  });
});

// `dev` refuses other origins before CORS is reached, so these run a control plane, with nothing behind it.
test.each([
  [[], UI, undefined],
  [[UI], `${UI}.example.test`, undefined],
  [["*"], UI, UI],
])("with the origins %j, %s is allowed as %s", async (allowedOrigins, origin, allowed) => {
  using upstream = await serveOnLoopback((_, response) => response.writeHead(503).end());
  const server = await launchControlPlane(upstream.url, {
    ready: false,
    config: { apps: { cors: { allowedOrigins }, auth: { tokens: [{ subject: "page", token: TOKEN }] } } },
  });
  const answers = [await preflight(server.url, origin), await postJson(server.url + GET_PATH, {}, { origin })];
  await server.stop();
  expect(answers.map(({ headers }) => headers[ALLOW])).toEqual([allowed, allowed]);
});

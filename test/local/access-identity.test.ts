import { createClient } from "@connectrpc/connect";
import { AuthMetadataService, IdentityService, ProjectService, Sort_Direction } from "@flyte-apps/shared/api";
import { afterAll, expect, test } from "vitest";
import { PROTOCOLS } from "../support/client.ts";
import { fakeDataPlane, startControlPlaneOn } from "../support/fake-data-plane.ts";
import { AUDIENCE, startIssuer } from "../support/oidc-issuer.ts";

const issuer = await startIssuer();
const dataPlane = fakeDataPlane();
for (const [project, domain] of [
  ["red", "prod"],
  ["red", "dev"],
  ["blue", "dev"],
  ["green", "dev"],
])
  dataPlane.put({ project, domain, name: "web" });
const server = await startControlPlaneOn(dataPlane, {
  auth: { oidc: { issuer: issuer.url, audience: AUDIENCE, clientId: "cli" } },
});
afterAll(() => Promise.all([server.close(), issuer.close()]));

const transport = PROTOCOLS["connect binary"]({ baseUrl: server.url });
const projects = createClient(ProjectService, transport);
const as = async (claims) => ({ headers: { authorization: `Bearer ${await issuer.sign(claims)}` } });

async function listed(claims, request = {}) {
  const page = (await projects.listProjects(request, await as(claims))).projects;
  return { ids: page?.projects.map(({ id }) => id), token: page?.token };
}

test("a caller with no token learns where to log in, once the issuer is up", async () => {
  const metadata = createClient(AuthMetadataService, transport);
  issuer.state.down = true;
  await expect(metadata.getOAuth2Metadata({})).rejects.toThrow(`[unavailable] cannot use the issuer ${issuer.url}`);
  Object.assign(issuer.state, { down: false, discovery: { token_endpoint: `${issuer.url}/token` } });
  expect(await metadata.getOAuth2Metadata({})).toMatchObject({
    issuer: issuer.url,
    tokenEndpoint: `${issuer.url}/token`,
  });
  expect(await metadata.getPublicClientConfig({})).toMatchObject({
    clientId: "cli",
    audience: AUDIENCE,
    authorizationMetadataKey: "authorization",
  });
});

test("UserInfo gives the token's subject and name, and its address only if verified", async () => {
  const userInfo = async (claims) => createClient(IdentityService, transport).userInfo({}, await as(claims));
  const claims = { name: "Alice A", email: "alice@example.com" };
  expect(await userInfo({ ...claims, email_verified: true })).toMatchObject({ subject: "alice", ...claims });
  expect(await userInfo({ ...claims, name: 7 })).toMatchObject({ subject: "alice", name: "", email: "" });
});

test.each([
  ["*", ["blue", "green", "red"]],
  [" red, empty", ["empty", "red"]],
  [undefined, []],
])("a token for the projects %j lists %j", async (claim, ids) => {
  expect(await listed({ projects: claim }, { filters: "eq(state, 0)" })).toEqual({ ids, token: "" });
});

test.each([
  [Sort_Direction.ASCENDING, ["blue", "green"], ["red"]],
  [Sort_Direction.DESCENDING, ["red", "green"], ["blue"]],
])("projects come in pages, in direction %i", async (direction, first, second) => {
  const request = { limit: 2, sortBy: { key: "created_at", direction } };
  const { ids, token } = await listed({ projects: "*" }, request);
  expect(ids).toEqual(first);
  expect(await listed({ projects: "*" }, { ...request, token })).toEqual({ ids: second, token: "" });
});

test("no project is archived, and other filters are refused", async () => {
  expect((await listed({}, { filters: "eq(state, 1)" })).ids).toEqual([]);
  await expect(listed({}, { filters: "eq(name, red)+eq(state, 0)" })).rejects.toThrow("filters: may only be");
});

test("a project has the domains of its apps", async () => {
  const domains = async (id) =>
    (await projects.getProject({ id }, await as({ projects: "*" }))).project?.domains.map(({ id }) => id);
  expect([await domains("red"), await domains("unused")]).toEqual([["dev", "prod"], []]);
  await expect(domains("")).rejects.toThrow("id: is required");
});

const TOKEN = "a-token-that-is-given-twice";
const tokens = [{ subject: "a", token: TOKEN }];

test.each([
  [{ auth: { tokens: [...tokens, { subject: "b", token: TOKEN }] } }, "is given twice"],
  [{ gate: { enabled: "true" } }, "the gate could let nobody in"],
  [
    { auth: { tokens }, gate: { enabled: "true", loginUrl: "https://login.test", clientId: "gate" } },
    "also needs apps.auth.oidc and apps.gate.sessionSecret",
  ],
])("%j stops start-up, and no token is printed", async (apps, message) => {
  const failure = await startControlPlaneOn(dataPlane, apps).catch(String);
  expect(failure).toContain(message);
  expect(failure).not.toContain(TOKEN);
});

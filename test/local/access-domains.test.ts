import { createClient } from "@connectrpc/connect";
import { IdentityService, ProjectService, SecretService, TenantService } from "@flyte-apps/shared/api";
import { afterAll, beforeAll, expect, test } from "vitest";
import { PATIENCE, stoppedApp } from "../support/access.ts";
import { collect, connect, PROTOCOLS } from "../support/client.ts";
import { launchDev } from "../support/servers.ts";

const CALLERS = {
  admin: ["*"],
  developer: ["red/dev", "red/prod:read", "red/staging:read", "blue/dev:call"],
  intern: ["red/dev"],
  tester: ["*/dev"],
};
const TENANTS = ["blue/dev", "blue/prod", "red/dev", "red/prod"];
const tokenOf = (subject) => `the-static-token-of-${subject}`;
const idIn = (tenant, name = "web") => ({ project: tenant.split("/")[0], domain: tenant.split("/")[1], name });
const tenantOf = ({ project, domain }) => `${project}/${domain}`;

let dev: Awaited<ReturnType<typeof launchDev>>;
const as = (subject) => connect(dev.url, { token: tokenOf(subject) });
const call = (subject, method, request = {}) =>
  createClient(method.parent, PROTOCOLS["connect binary"]({ baseUrl: dev.url }))[method.localName](request, {
    headers: { authorization: `Bearer ${tokenOf(subject)}` },
  });

beforeAll(async () => {
  const tokens = Object.entries(CALLERS).map(([subject, projects]) => ({ subject, token: tokenOf(subject), projects }));
  dev = await launchDev({ config: { apps: { auth: { tokens } } } });
  for (const tenant of TENANTS) await as("admin").apps.create({ app: stoppedApp(idIn(tenant)) });
  const secretSpec = { value: { case: "stringValue", value: "v" } };
  for (const scope of [...TENANTS, "/dev", "/prod", "/"])
    await call("admin", SecretService.method.createSecret, { id: idIn(scope, "KEY"), secretSpec });
});
afterAll(() => dev.stop());

const RED = { case: "project", value: { name: "red" } };
const VIEWS = [
  ["developer", undefined, ["red/dev", "red/prod"]],
  ["intern", undefined, ["red/dev"]],
  ["intern", RED, ["red/dev"]],
  ["tester", undefined, ["blue/dev", "red/dev"]],
  ["tester", RED, ["red/dev"]],
];

test.each(VIEWS)("List and its total show %s, asking for %j, only %j", async (subject, filterBy, tenants) => {
  const request = { limit: tenants.length };
  const { apps, totalCount, token } = await as(subject).apps.list({ filterBy, request, includeTotalCount: true });
  expect(apps.map((app) => tenantOf(app.metadata.id))).toEqual(tenants);
  expect([totalCount, token]).toEqual([BigInt(tenants.length), ""]);
});

test.each(VIEWS)("Watch shows %s, asking for %j, only %j, at first and later", async (subject, target, tenants) => {
  using watch = collect((options) => as(subject).apps.watch({ target }, options));
  await expect.poll(() => watch.messages.length, PATIENCE).toBeGreaterThanOrEqual(tenants.length);
  // Everyone sees red/dev, so its deletion marks the end.
  for (const id of ["blue/dev", "blue/prod", "red/prod", "red/dev"].map((tenant) => idIn(tenant, "brief"))) {
    await as("admin").apps.create({ app: stoppedApp(id) });
    await as("admin").apps.delete({ appId: id });
  }
  const events = () =>
    watch.messages.map(({ event }) => [event.case, tenantOf((event.value.updatedApp ?? event.value.app).metadata.id)]);
  await expect.poll(events, PATIENCE).toContainEqual(["deleteEvent", "red/dev"]);
  expect(new Set(events().map(([, tenant]) => tenant))).toEqual(new Set(tenants));
});

test("Get by URL does not tell another domain's app from none", async () => {
  const running = stoppedApp(idIn("red/prod", "live"), { desiredState: 0 });
  const { publicUrl } = (await as("admin").apps.create({ app: running })).app.status.ingress;
  const byUrl = (subject) => as(subject).apps.get({ identifier: { case: "ingress", value: { publicUrl } } });
  expect((await byUrl("developer")).app.metadata.id.name).toBe("live");
  const hidden = await byUrl("intern").catch(String);
  await as("admin").apps.delete({ appId: running.metadata.id });
  expect(hidden).toContain("[not_found]");
  expect(await byUrl("admin").catch(String)).toBe(hidden);
});

test.each([
  ["developer", "red/prod", 'may not write in the domain "prod" of the project "red"'],
  ["intern", "red/prod", 'has no access to the domain "prod" of the project "red"'],
  ["intern", "blue/dev", 'has no access to the project "blue"'],
])("%s is refused a write in %s in the same words, whether or not the app exists", async (subject, tenant, words) => {
  for (const name of ["web", "absent"]) {
    const refusal = await as(subject)
      .apps.delete({ appId: idIn(tenant, name) })
      .catch(String);
    expect(refusal).toBe(`ConnectError: [permission_denied] "${subject}" ${words}`);
  }
});

test("an empty or starred domain in a request reaches no further than the token", async () => {
  const upload = { project: "red", filename: "code.tar.gz", contentMd5: new Uint8Array(16) };
  for (const domain of ["", "*", "dev/../prod"]) {
    await expect(as("intern").dataProxy.createUploadLocation({ ...upload, domain })).rejects.toThrow("no access");
    const listing = call("intern", SecretService.method.listSecrets, { project: "red", domain });
    await expect(listing).rejects.toThrow("no access");
  }
});

test.each([
  ["developer", { red: ["dev", "prod", "staging"] }],
  ["intern", { red: ["dev"] }],
  ["tester", { blue: ["dev"], red: ["dev"] }],
])("projects and tenants show %s the domains %j", async (subject, expected) => {
  const domainsOf = ({ domains }) => domains.map(({ id }) => id);
  const { projects } = (await call(subject, ProjectService.method.listProjects)).projects;
  expect(Object.fromEntries(projects.map((project) => [project.id, domainsOf(project)]))).toEqual(expected);
  expect(domainsOf((await call(subject, ProjectService.method.getProject, { id: "red" })).project)).toEqual(
    expected.red,
  );
  const { tenants } = await call(subject, TenantService.method.listTenants, { project: "red" });
  expect(tenants.map(({ domain }) => domain)).toEqual(expected.red);
});

test.each([
  ["developer", ["red/dev", "red/prod"]],
  ["intern", ["red/dev"]],
  ["tester", ["/dev", "blue/dev", "red/dev"]],
])("ListSecretUses shows %s the secrets of %j", async (subject, scopes) => {
  const { secrets } = await as(subject).admin.listSecretUses({});
  expect(secrets.map(({ secret }) => tenantOf(secret.id))).toEqual(scopes);
});

test("UserInfo says where the caller has each right", async () => {
  expect((await call("developer", IdentityService.method.userInfo)).additionalClaims).toEqual({
    flyte_apps_rights: {
      call: ["red/dev", "red/prod", "red/staging", "blue/dev"],
      read: ["red/dev", "red/prod", "red/staging"],
      write: ["red/dev"],
    },
  });
});

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "@flyte-apps/local-cluster";
import { afterAll, afterEach, expect, onTestFinished, test, vi } from "vitest";
import { stoppedApp } from "../support/access.ts";
import { connect } from "../support/client.ts";
import { AUDIENCE, MACHINE_CLIENT, PUBLIC_CLIENT, startProvider } from "../support/oidc-provider.ts";
import { scratchFolder } from "../support/servers.ts";
import { launchDevWithTls } from "../support/tls.ts";
import { commandLines } from "./command-lines.ts";
import { SCOPE, startSdk } from "./sdk.ts";

const redirectUri = `http://127.0.0.1:${await freePort()}/callback`;
const provider = await startProvider({
  accounts: {
    alice: { name: "Alice A", realm_access: { roles: ["ml"] } },
    [MACHINE_CLIENT.id]: { projects: [SCOPE.project] },
  },
  redirectUris: [redirectUri],
});
const rules = [{ claim: "realm_access.roles", value: "ml", projects: [SCOPE.project] }];
const tokens = ["alice", "bob"].map((subject) => ({ subject, token: `the-static-token-of-${subject}` }));
const dev = await launchDevWithTls({
  auth: { tokens, oidc: { issuer: provider.url, audience: AUDIENCE, clientId: PUBLIC_CLIENT, redirectUri, rules } },
});
for (const { subject, token } of tokens) {
  const { apps } = connect(dev.secureUrl, { token, nodeOptions: { ca: dev.ca } });
  for (const project of [SCOPE.project, "hidden"])
    await apps.create({ app: stoppedApp({ ...SCOPE, project, name: `made-by-${subject}` }) });
}
const sdk = await startSdk(dev.secureUrl);
const configFile = join(scratchFolder(), "config.yaml");
const endpoint = `127.0.0.1:${dev.apiPort}`;
writeFileSync(configFile, JSON.stringify({ admin: { endpoint, caCertFilePath: dev.caFile } }));

afterEach(() => expect(sdk.strays.splice(0)).toEqual([]));
afterAll(() => Promise.all([dev.stop(), sdk.close(), provider.close()]));

/** Runs one command, and signs alice in at the address that it prints. */
async function asAlice(authType: string, command: string) {
  provider.state.grants.length = 0;
  const { script, outputs } = commandLines(sdk, `--config ${configFile} --auth-type ${authType}`, [command]);
  onTestFinished(script[Symbol.dispose]);
  const printed = () => new RegExp(`${provider.url}/[\\w?&=%+.-]+(?=\\s)`).exec(script.seen.stdout)?.[0];
  const address = await Promise.race([vi.waitUntil(printed, { timeout: 120_000 }), outputs]);
  const landing = await provider.signIn(address, "alice");
  if (landing.href.startsWith(redirectUri)) await fetch(landing);
  return (await outputs)[0];
}

test("the browser login, and then only the caller's own apps", async () => {
  const apps = await asAlice("pkce", `get app --only-mine --project ${SCOPE.project} --domain ${SCOPE.domain}`);
  expect(provider.state.grants).toEqual(["authorization_code"]);
  expect(apps).toContain("made-by-alice");
  expect(apps).not.toContain("made-by-bob");
});

test("the device login", async () => {
  const whoami = await asAlice("device-flow", "whoami");
  expect(provider.state.grants).toEqual(["urn:ietf:params:oauth:grant-type:device_code"]);
  expect(JSON.parse(whoami.slice(whoami.indexOf("{")))).toMatchObject({ subject: "alice", name: "Alice A" });
});

test("an API key, and then only the caller's own projects", async () => {
  // A key cannot hold a port, so the flag names the endpoint.
  const env = { FLYTE_API_KEY: btoa(`127.0.0.1:${MACHINE_CLIENT.id}:${MACHINE_CLIENT.secret}:flyte`) };
  const flags = `--config ${configFile} --endpoint ${endpoint}`;
  const [whoami, projects] = await commandLines(sdk, flags, ["whoami", "get project"], env).outputs;
  expect(JSON.parse(whoami)).toMatchObject({ subject: MACHINE_CLIENT.id });
  expect(projects).toContain(SCOPE.project);
  expect(projects).not.toContain("hidden");
});

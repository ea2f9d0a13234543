import { once } from "node:events";
import { connect as connectTls } from "node:tls";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { outcomeOf, PATIENCE, stoppedApp } from "../support/access.ts";
import { connect, PROTOCOLS } from "../support/client.ts";
import { rawHttp } from "../support/raw-http.ts";
import { launchControlPlane, launchDev } from "../support/servers.ts";
import { launchDevWithTls, writeCertificate } from "../support/tls.ts";

const ID = { project: "p", domain: "d", name: "web" };

let dev: Awaited<ReturnType<typeof launchDevWithTls>>;
beforeAll(async () => {
  dev = await launchDevWithTls();
});
afterAll(() => dev.stop());

test.each(Object.keys(PROTOCOLS))("%s writes, reads and streams over TLS", async (protocol) => {
  const options = { protocol, nodeOptions: { ca: dev.ca } };
  const { apps, get } = connect(dev.secureUrl, options);
  await apps.create({ app: stoppedApp(ID) });
  expect((await get(ID))?.metadata?.id).toMatchObject(ID);
  expect(await outcomeOf((call) => apps.watch({}, call))).toBe("ok");
});

test.each([
  [["http/1.1", "h2"], "h2"],
  [["http/1.1"], "http/1.1"],
])("a client that offers %j gets %s", async (ALPNProtocols, chosen) => {
  const socket = connectTls({ host: "127.0.0.1", port: dev.apiPort, ca: dev.ca, ALPNProtocols });
  await once(socket, "secureConnect");
  expect(socket.alpnProtocol).toBe(chosen);
  socket.destroy();
});

test("the API's port answers nothing in the clear, and the metrics port has no API", async () => {
  await expect(rawHttp(`http://127.0.0.1:${dev.apiPort}/healthz`)).rejects.toMatchObject({ code: "ECONNRESET" });
  expect(await outcomeOf(() => connect(dev.url).get(ID))).toBe("unimplemented");
  expect((await rawHttp(`${dev.url}/metrics`)).status).toBe(200);
});

test("a key that is not the certificate's stops start-up", async () => {
  const tls = { ...writeCertificate().files, keyFile: writeCertificate().files.keyFile };
  await expect(launchDev({ config: { apps: { server: { tls } } } })).rejects.toThrow(/apps\.server\.tls: .*mismatch/);
});

// `dev` refuses every control plane but its own, and that refusal shows that the call got through.
test.each([
  [true, "give both the same apps.internalToken"],
  [false, "self-signed certificate"],
])("a control plane that trusts its data plane's certificate (%s) reports: %s", async (trusts, reason) => {
  const env = { NODE_EXTRA_CA_CERTS: trusts ? dev.caFile : "" };
  const control = await launchControlPlane(dev.secureUrl, { ready: false, env });
  onTestFinished(async () => void (await control.stop()));
  await expect.poll(async () => (await rawHttp(`${control.url}/readyz`)).body, PATIENCE).toContain(reason);
});

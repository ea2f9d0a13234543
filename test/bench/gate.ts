import { freePort } from "@flyte-apps/local-cluster";
import { renderGateway, startCaddy } from "../gate/caddy.ts";
import { fakeDataPlane } from "../support/fake-data-plane.ts";
import { ACCOUNTS, gateConfig, putApp, signIn } from "../support/gate.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { startProvider } from "../support/oidc-provider.ts";
import { rawHttp } from "../support/raw-http.ts";
import { launchControlPlane } from "../support/servers.ts";
import { bundle } from "./installation.ts";
import { compareRates } from "./processes.ts";
import { reportRatio } from "./stats.ts";

const APPS = 10_000;
const TARGET = 0.4;
const LOGIN = "https://login.apps.test";
const hostOf = (index: number) => `app-${index}.apps.test`;

/** Compares requests through the chart's gateway, with a session, to the same Caddy with no check. */
export async function gate(): Promise<void> {
  // The gate reads only its mirror, so where the feed comes from makes no difference.
  const dataPlane = fakeDataPlane();
  for (let index = 0; index < APPS; index++) putApp(dataPlane, `app-${index}`, [hostOf(index)]);
  const provider = await startProvider({ accounts: ACCOUNTS, redirectUris: [`${LOGIN}/.flyte-apps/callback`] });
  const config = { apps: gateConfig(provider.url, LOGIN) };
  const feed = await dataPlane.listen();
  const controlPlane = await launchControlPlane(feed.url, { config, entry: bundle("control-plane") });
  const app = await serveOnLoopback((_, response) => response.end("hello"));

  const knativeLocalGateway = `127.0.0.1:${app.port}`;
  const uncheckedPort = await freePort();
  const unchecked = `http://:${uncheckedPort} {\n vars upstream app\n import local-proxy 1.1\n}\n`;
  const { ConfigMap } = await renderGateway({ gateway: { knativeLocalGateway } });
  const caddy = await startCaddy(ConfigMap.data.Caddyfile + unchecked, { CHECK_ADDRESS: controlPlane.url });

  async function ask(address, headers) {
    const { host, pathname, search } = new URL(address);
    return (await rawHttp(caddy.url + pathname + search, { headers: { host, ...headers } })).headers;
  }
  const host = hostOf(APPS / 2);
  const { cookie } = await signIn(ask, provider, `https://${host}/`, "alice");
  const request = { path: "/", headers: { host, cookie, "sec-fetch-site": "same-origin" }, body: "" };

  const rates = await compareRates([{ url: caddy.url }, request], [{ url: `http://127.0.0.1:${uncheckedPort}` }]);
  reportRatio("Through the gate with a session, against Caddy with no check", rates, TARGET);
  await Promise.all([caddy.stop(), controlPlane.stop(), provider.close(), app.close()]);
  feed.close();
}

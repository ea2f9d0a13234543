import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { freePort } from "@flyte-apps/local-cluster";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { bundle, PLANES } from "../../scripts/bundler.ts";
import type { Target } from "../conformance/session.ts";
import { conformanceSuite } from "../conformance/suite.ts";
import { REPORT_KEY, startCaddy } from "../gate/caddy.ts";
import { newRelease, type Release } from "../support/helm.ts";
import { startKnativeStandIn } from "../support/knative-stand-in.ts";
import { startKubeApi } from "../support/kube-api.ts";
import { outputOf } from "../support/run-to-end.ts";
import { type Launched, launchControlPlane, launchDataPlane, scratchFolder } from "../support/servers.ts";
import { writeCertificate } from "../support/tls.ts";

let release: Release;
let controlPlane: Launched;
let dataPlane: Launched;
let target: Target;

// The default installation: the images' bundles and Caddy, with the chart's configuration, tokens and service account.
beforeAll(async () => {
  const kube = await startKubeApi();
  const knative = await startKnativeStandIn({ kube, namespace: "flyte" });
  release = await newRelease(kube, "system");
  await release.apply({
    config: { apps: { server: { shutdownDelay: 0 } }, internalApps: { baseDomain: "apps.localhost" } },
    gateway: { knativeLocalGateway: `127.0.0.1:${knative.clusterLocalPort}`, tls: { existingSecret: "apps-tls" } },
  });
  const folder = scratchFolder();
  await bundle(PLANES, folder);
  const { token, tokens } = await release.adminSecret();
  const [tokenFile, keyFile] = [join(folder, "tokens"), join(folder, "report-key")];
  writeFileSync(tokenFile, tokens);
  writeFileSync(keyFile, REPORT_KEY);
  const config = parse(await release.config());
  config.apps.gate.keyFile = keyFile;
  config.internalApps.gatewayReports = { port: await freePort(), keyFile };
  const env = { FLYTE_APPS_INTERNAL_TOKEN: await release.internalToken(), FLYTE_APPS_SERVER_METRICS_PORT: "0" };
  dataPlane = await launchDataPlane(await release.kubeconfigOf("flyte-apps-data-plane"), {
    entry: join(folder, "data-plane.mjs"),
    config,
    env,
  });
  controlPlane = await launchControlPlane(dataPlane.url, {
    entry: join(folder, "control-plane.mjs"),
    config,
    env: { ...env, FLYTE_APPS_AUTH_TOKEN_FILES: JSON.stringify([tokenFile]) },
  });
  const { ca } = writeCertificate({ host: "*.apps.localhost", folder });
  const variables = { CHECK_ADDRESS: controlPlane.url, HTTPS_PORT: await freePort(), TLS_FOLDER: folder };
  const caddy = await startCaddy(await release.caddyfile(), variables);
  target = { url: controlPlane.url, token, isGated: true, gateway: `https://127.0.0.1:${variables.HTTPS_PORT}`, ca };
  return async () => {
    caddy.stop();
    await Promise.all([controlPlane.stop(), dataPlane.stop()]);
    await knative.close();
    await kube.close();
  };
});

conformanceSuite(() => target);

test("no background work of the data plane was forbidden", () => {
  expect(dataPlane.output()).not.toMatch(/forbidden/i);
});

test("the program of `helm test` passes", async () => {
  const [{ args, env }] = (await release.hooks()).find(({ metadata }) => metadata.name === "flyte-apps-test").spec
    .containers;
  const variables = { ...Object.fromEntries(env.map(({ name, value }) => [name, value])), API_URL: controlPlane.url };
  expect(await outputOf(process.execPath, args, { env: variables })).toContain("List answered 401");
});

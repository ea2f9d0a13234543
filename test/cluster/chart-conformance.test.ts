import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { parse } from "yaml";
import { bundle, PLANES } from "../../scripts/bundler.ts";
import { conformanceSuite } from "../conformance/suite.ts";
import { newRelease, type Release } from "../support/helm.ts";
import { startKnativeStandIn } from "../support/knative-stand-in.ts";
import { startKubeApi } from "../support/kube-api.ts";
import { outputOf } from "../support/run-to-end.ts";
import { type Launched, launchControlPlane, launchDataPlane, scratchFolder, servedAt } from "../support/servers.ts";

const token = "token-of-the-chart-test";
let release: Release;
let controlPlane: Launched;
let dataPlane: Launched;

// The images' bundles, with the chart's configuration, token and service account.
beforeAll(async () => {
  const kube = await startKubeApi();
  const knative = await startKnativeStandIn({ kube, namespace: "flyte" });
  release = await newRelease(kube, "system");
  await release.apply({
    authTokens: { existingSecret: "tokens" },
    config: { apps: { server: { shutdownDelay: 0 } }, internalApps: servedAt(knative.gatewayPort) },
  });
  const folder = scratchFolder();
  await bundle(PLANES, folder);
  const config = parse(await release.config());
  const env = { FLYTE_APPS_INTERNAL_TOKEN: await release.internalToken(), FLYTE_APPS_SERVER_METRICS_PORT: "0" };
  dataPlane = await launchDataPlane(await release.kubeconfigOf("flyte-apps-data-plane"), {
    entry: join(folder, "data-plane.mjs"),
    config,
    env,
  });
  controlPlane = await launchControlPlane(dataPlane.url, {
    entry: join(folder, "control-plane.mjs"),
    config,
    env: { ...env, FLYTE_APPS_AUTH_TOKENS: JSON.stringify([{ subject: "tester", token }]) },
  });
  return async () => {
    await Promise.all([controlPlane.stop(), dataPlane.stop()]);
    await knative.close();
    await kube.close();
  };
});

conformanceSuite(() => ({ url: controlPlane.url, token }));

test("no background work of the data plane was forbidden", () => {
  expect(dataPlane.output()).not.toMatch(/forbidden/i);
});

test("the program of `helm test` passes", async () => {
  const [{ args, env }] = (await release.hooks())[0].spec.containers;
  const variables = { ...Object.fromEntries(env.map(({ name, value }) => [name, value])), API_URL: controlPlane.url };
  expect(await outputOf(process.execPath, args, { env: variables })).toContain("List answered 401");
});

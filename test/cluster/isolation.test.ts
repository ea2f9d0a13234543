import { freePort } from "@flyte-apps/local-cluster";
import { beforeAll } from "vitest";
import { parse } from "yaml";
import { isolationSuite } from "../isolation/suite.ts";
import { startBucket, WRITER } from "../support/bucket.ts";
import { newRelease } from "../support/helm.ts";
import { startKnativeStandIn } from "../support/knative-stand-in.ts";
import { startKubeApi } from "../support/kube-api.ts";
import { launchControlPlane, launchDataPlane, servedAt } from "../support/servers.ts";

let url: string;

// A real bucket, and a data plane with only the chart's rights. Nothing here enforces network policies.
beforeAll(async () => {
  const kube = await startKubeApi();
  const knative = await startKnativeStandIn({ kube, namespace: "flyte" });
  const bucket = await startBucket();
  const release = await newRelease(kube, "system");
  await release.apply({});
  const { tenants } = parse(await release.config()).internalApps;
  const port = await freePort();
  const uploads = { ...bucket.settings, proxy: { port, url: `http://127.0.0.1:${port}` } };
  const config = { internalApps: { ...servedAt(knative.gatewayPort), tenants, uploads } };
  const dataPlane = await launchDataPlane(await release.kubeconfigOf("flyte-apps-data-plane"), { config, env: WRITER });
  const controlPlane = await launchControlPlane(dataPlane.url);
  url = controlPlane.url;
  return async () => {
    await Promise.all([controlPlane.stop(), dataPlane.stop()]);
    await Promise.all([knative.close(), bucket.close()]);
    await kube.close();
  };
});

isolationSuite(() => ({ url }), ["secrets", "code"]);

import { beforeAll } from "vitest";
import { conformanceSuite } from "../conformance/suite.ts";
import { startKnativeStandIn } from "../support/knative-stand-in.ts";
import { startKubeApi } from "../support/kube-api.ts";
import { launchControlPlane, launchDataPlane, servedAt } from "../support/servers.ts";

let url: string;

// With Knative's stock settings, so stops take the fallback. The local suite covers the other way.
beforeAll(async () => {
  const kube = await startKubeApi();
  const knative = await startKnativeStandIn({ kube, namespace: "flyte", allowZeroInitialScale: false });
  const dataPlane = await launchDataPlane(kube.kubeconfig, { config: { internalApps: servedAt(knative.gatewayPort) } });
  const controlPlane = await launchControlPlane(dataPlane.url);
  url = controlPlane.url;
  return async () => {
    await controlPlane.stop();
    await dataPlane.stop();
    await knative.close();
    await kube.close();
  };
});

conformanceSuite(() => ({ url }));

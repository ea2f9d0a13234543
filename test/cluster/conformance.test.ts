import { beforeAll, expect, test } from "vitest";
import { eventually } from "../conformance/session.ts";
import { conformanceSuite } from "../conformance/suite.ts";
import { nodeApp } from "../support/apps.ts";
import { collect, connect } from "../support/client.ts";
import { startKnativeStandIn } from "../support/knative-stand-in.ts";
import { startKubeApi } from "../support/kube-api.ts";
import { launchControlPlane, launchDataPlane, servedAt } from "../support/servers.ts";

let url: string;
let dataPlaneUrl: string;

// With Knative's stock settings, so stops take the fallback. The local suite covers the other way.
beforeAll(async () => {
  const kube = await startKubeApi();
  const knative = await startKnativeStandIn({ kube, namespace: "flyte", allowZeroInitialScale: false });
  const dataPlane = await launchDataPlane(kube.kubeconfig, { config: { internalApps: servedAt(knative.gatewayPort) } });
  const controlPlane = await launchControlPlane(dataPlane.url);
  [url, dataPlaneUrl] = [controlPlane.url, dataPlane.url];
  return async () => {
    await controlPlane.stop();
    await dataPlane.stop();
    await knative.close();
    await kube.close();
  };
});

conformanceSuite(() => ({ url }));

test("watchers share one stream to the data plane, and a log reader who leaves frees its own", async () => {
  const { apps, admin, logs } = connect(url);
  const id = { project: "p", domain: "d", name: "streams" };
  const expectStreams = (count) =>
    eventually(async () =>
      expect(await (await fetch(`${dataPlaneUrl}/metrics`)).text()).toContain(`\nflyte_apps_open_streams ${count}\n`),
    );
  await apps.create({ app: nodeApp(id) });
  await eventually(async () => expect((await admin.listReplicas({ appId: id })).replicas).toHaveLength(1));
  using watch = collect((options) => apps.watch({}, options));
  {
    using tail = collect((options) => logs.tailLogs({ target: { case: "appId", value: id } }, options));
    await eventually(() => expect([watch.messages.length, tail.messages.length]).not.toContain(0));
    await expectStreams(2);
  }
  await expectStreams(1);
});

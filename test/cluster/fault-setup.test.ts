import { Code } from "@connectrpc/connect";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { KNATIVE_CRDS } from "../support/knative-crds.ts";
import { type KubeApi, startKubeApi } from "../support/kube-api.ts";
import { launchControlPlane, launchDataPlane } from "../support/servers.ts";
import { eventually } from "./faults/rig.ts";

let kube: KubeApi;
beforeAll(async () => {
  kube = await startKubeApi({ knativeCrds: false });
});
afterAll(() => kube?.close());

const id = { project: "p", domain: "d", name: "app" };

async function startPlanes(kubeconfig: string, env = {}) {
  const dataPlane = await launchDataPlane(kubeconfig, { ready: false });
  onTestFinished(() => dataPlane.stop());
  const controlPlane = await launchControlPlane(dataPlane.url, { ready: false, env });
  onTestFinished(() => controlPlane.stop());
  return { ...connect(controlPlane.url), url: controlPlane.url };
}

async function expectEveryCallToName(cause: RegExp, { apps, get, url }) {
  const refusal = { code: Code.FailedPrecondition, rawMessage: expect.stringMatching(cause) };
  await eventually(async () => expect(await (await fetch(`${url}/readyz`)).text()).toMatch(cause));
  const calls = [get(id), apps.list({}), apps.create({ app: nodeApp(id) }), apps.delete({ appId: id })];
  await Promise.all(
    [...calls, Array.fromAsync(apps.watch({}))].map((call) => expect(call).rejects.toMatchObject(refusal)),
  );
}

test("a mismatched internal token is named", async () => {
  const api = await startPlanes(kube.kubeconfig, { FLYTE_APPS_INTERNAL_TOKEN: "not-the-data-planes-token" });
  await expectEveryCallToName(/same apps\.internalToken/, api);
});

test("missing rights and missing CRDs are named, and mending them needs no restart", async () => {
  const accounts = "/api/v1/namespaces/default/serviceaccounts";
  await kube.request("POST", accounts, { metadata: { name: "planes" } });
  const { status } = await kube.request("POST", `${accounts}/planes/token`, { spec: {} });
  const api = await startPlanes(kube.kubeconfigFor({ token: status.token }));
  // A deploy reads the KService and the history at once, and reports the first refusal.
  await expectEveryCallToName(/RBAC.*cannot (list|get) resource "(services|controllerrevisions)" in API group/, api);

  await kube.request("POST", "/apis/rbac.authorization.k8s.io/v1/clusterrolebindings", {
    metadata: { name: "planes" },
    roleRef: { kind: "ClusterRole", name: "cluster-admin" },
    subjects: [{ kind: "ServiceAccount", namespace: "default", name: "planes" }],
  });
  await expectEveryCallToName(/Knative Serving is not installed/, api);

  for (const crd of KNATIVE_CRDS)
    await kube.request("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", crd);
  await eventually(() => api.apps.list({}));
  await api.apps.create({ app: nodeApp(id) });
  expect((await api.get(id)).metadata.id).toMatchObject(id);
});

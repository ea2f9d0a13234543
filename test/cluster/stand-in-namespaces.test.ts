import { ALL_NAMESPACES, conditionOf, createNamespace, KNATIVE } from "@flyte-apps/kube";
import { connectKubernetes } from "@flyte-apps/kube/rest";
import { expect, onTestFinished, test } from "vitest";
import { eventually, gatewayClient, kservice } from "../../packages/local-cluster/src/fixtures/harness.ts";
import { startKnativeStandIn } from "../support/knative-stand-in.ts";
import { startKubeApi } from "../support/kube-api.ts";

test("two stand-ins share an API server, each serving its own installation's namespaces", async () => {
  const kube = await startKubeApi();
  onTestFinished(kube.close);
  const first = await startKnativeStandIn({ kube, namespace: "flyte", otherNamespaces: ["mapped"] });
  onTestFinished(first.close);
  const second = await startKnativeStandIn({ kube, namespace: "other", allowZeroInitialScale: false });
  onTestFinished(second.close);
  const cluster = connectKubernetes({ namespace: ALL_NAMESPACES, kubeconfig: kube.kubeconfig });
  onTestFinished(() => cluster.close());
  const call = ({ clusterLocalPort }, host) => gatewayClient(clusterLocalPort).call("", { headers: { host } });

  for (const [namespace, standIn] of Object.entries({ "flyte-red": first, mapped: first, "other-red": second })) {
    const there = cluster.in(namespace);
    await createNamespace(there);
    await expect(there.create("services", kservice("a", { image: "" }))).rejects.toThrow("denied the request");
    await there.create("services", kservice("a", { args: [namespace] }));
    await eventually(async () => expect(conditionOf(await there.get("services", "a"), "Ready")?.status).toBe("True"));
    for (const suffix of ["", ".svc", ".svc.cluster.local:80"]) {
      expect(JSON.parse((await call(standIn, `a.${namespace}${suffix}`)).body).args).toEqual([namespace]);
    }
    const [pod] = (await there.list("pods", {})).items;
    expect((await Array.fromAsync(there.logs(pod.metadata.name, { container: "app" }))).join("")).toContain(
      "listening",
    );
  }
  expect((await call(second, "a.flyte-red.svc")).status).toBe(404);
  expect((await cluster.list("pods", {})).items).toHaveLength(3);
  // Only the second stand-in refuses this.
  await cluster.in("flyte-red").create("services", kservice("b", {}, { [KNATIVE.initialScale]: "0" }));
});

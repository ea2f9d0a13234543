import { connectKubernetes } from "@flyte-apps/kube/rest";
import { expect, onTestFinished, test } from "vitest";
import { kservice } from "../../packages/local-cluster/src/fixtures/harness.ts";
import { newStore } from "../support/in-process.ts";
import { startKubeApi } from "../support/kube-api.ts";

test("each kind of label selector picks the same objects in Kubernetes and in the local cluster", async () => {
  const kube = await startKubeApi();
  onTestFinished(kube.close);
  const real = connectKubernetes({ namespace: "default", kubeconfig: kube.kubeconfig });
  onTestFinished(() => real.close());

  for (const cluster of [real, newStore()]) {
    for (const [name, labels] of Object.entries({ a: { x: "1" }, b: { x: "2" }, c: { x: "3" }, d: {} }))
      await cluster.create("services", { ...kservice(name), metadata: { name, labels } });
    const picked = async (x) =>
      (await cluster.list("services", { labels: { x } })).items.map(({ metadata }) => metadata.name).join("");
    expect(await Promise.all(["2", ["1", "3", "4"], true, false].map(picked))).toEqual(["b", "ac", "abc", "d"]);
  }
});

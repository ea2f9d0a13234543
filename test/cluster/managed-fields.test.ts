import { connectKubernetes } from "@flyte-apps/kube/rest";
import { expect, onTestFinished, test } from "vitest";
import { kservice } from "../../packages/local-cluster/src/fixtures/harness.ts";
import { startKubeApi } from "../support/kube-api.ts";

test("an update ends the tracking of an object's fields, unless someone applies to it", async () => {
  const kube = await startKubeApi();
  onTestFinished(kube.close);
  const cluster = connectKubernetes({ namespace: "default", kubeconfig: kube.kubeconfig });
  onTestFinished(() => cluster.close());
  const relabel = async ({ metadata, spec }) =>
    (await cluster.update("services", { metadata: { ...metadata, labels: { a: "b" } }, spec })).metadata;

  const plain = await cluster.create("services", kservice("plain"));
  expect(plain.metadata.managedFields).toHaveLength(1);
  expect((await relabel(plain)).managedFields).toBeUndefined();

  const { metadata, spec } = await cluster.create("services", kservice("applied"));
  const managedFields = metadata.managedFields.map((entry) => ({ ...entry, manager: "kubectl", operation: "Apply" }));
  const applied = await cluster.update("services", { metadata: { ...metadata, managedFields }, spec });
  expect((await relabel(applied)).managedFields).toContainEqual(expect.objectContaining({ operation: "Apply" }));
});

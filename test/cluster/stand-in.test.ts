import { conditionOf, KNATIVE } from "@flyte-apps/kube";
import { connectKubernetes } from "@flyte-apps/kube/rest";
import { expect, onTestFinished, test } from "vitest";
import { eventually, gatewayClient, kservice } from "../../packages/local-cluster/src/fixtures/harness.ts";
import { startKnativeStandIn } from "../support/knative-stand-in.ts";
import { startKubeApi } from "../support/kube-api.ts";

test("the stand-in admits, runs, logs and cleans up an app on a real API server, across its restart", async () => {
  const kube = await startKubeApi();
  onTestFinished(kube.close);
  const standIn = await startKnativeStandIn({ kube, namespace: "flyte", allowZeroInitialScale: false });
  onTestFinished(standIn.close);
  const cluster = connectKubernetes({ namespace: "flyte", kubeconfig: kube.kubeconfig });
  onTestFinished(() => cluster.close());
  const { ask } = gatewayClient(standIn.gatewayPort);
  const count = async (resource) => (await cluster.list(resource, {})).items.length;

  await expect(cluster.create("services", kservice("a", {}, { [KNATIVE.initialScale]: "0" }))).rejects.toMatchObject({
    status: 400,
    message: expect.stringMatching(
      /^admission webhook "[a-z.]+" denied the request: validation failed: .*not allowed by cluster$/,
    ),
  });
  const { metadata } = await cluster.create(
    "services",
    kservice("a", {}, { [KNATIVE.minScale]: "1" }, { timeoutSeconds: 30 }),
  );
  const ownerReferences = [{ apiVersion: "serving.knative.dev/v1", kind: "Service", name: "a", uid: metadata.uid }];
  await cluster.create("controllerrevisions", { metadata: { name: "a-1", ownerReferences }, revision: 1, data: {} });
  await eventually(async () => expect(conditionOf(await cluster.get("services", "a"), "Ready")?.status).toBe("True"));
  expect((await ask("a", "/first")).env.K_REVISION).toBe("a-00001");

  const [pod] = (await cluster.list("pods", {})).items;
  const readLog = async (options) =>
    (await Array.fromAsync(cluster.logs(pod.metadata.name, { container: "app", ...options }))).join("");
  await eventually(async () => expect(await readLog({ tailLines: 1 })).toMatch(/^\S+\.\d{9}Z GET \/first\n$/));
  await expect(readLog({ previous: true })).rejects.toMatchObject({ status: 400 });
  expect(await kube.metrics()).toContain("apiserver_request_total");

  await kube.restartApiServer(kube.compactEtcd);
  await cluster.patch("services", "a", kservice("a", { env: [{ name: "V", value: "2" }] }));
  await eventually(async () => expect((await ask("a")).env.V).toBe("2"));
  await eventually(async () => expect(await count("pods")).toBe(1));
  expect(await count("controllerrevisions")).toBe(1);

  const { pid } = await ask("a");
  await cluster.delete("services", "a");
  await eventually(async () =>
    expect(await Promise.all(["revisions", "pods", "controllerrevisions"].map(count))).toEqual([0, 0, 0]),
  );
  expect(() => process.kill(pid, 0)).toThrow("ESRCH");
});

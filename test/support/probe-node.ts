import { once } from "node:events";
import { createServer } from "node:https";
import { pause } from "@flyte-apps/shared";
import type { KubeApi } from "./kube-api.ts";

/**
 * Plays the node of doctor's probes, and has the release in `releaseNamespace` seem to run. It makes no connection:
 * `carries` says which targets a pod reaches, from inside a tenant's walls or from outside.
 */
export async function startProbeNode(kube: KubeApi, releaseNamespace: string, carries) {
  const logs = new Map<string, string>();
  const server = createServer(kube.tls, (request, response) => response.end(logs.get(request.url.split("/")[3])));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const status = {
    addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
    daemonEndpoints: { kubeletEndpoint: { Port: server.address().port } },
  };
  await kube.request("POST", "/api/v1/nodes", { metadata: { name: "probes" }, status });
  const setAvailable = (count) =>
    kube.request("PATCH", `/apis/apps/v1/namespaces/${releaseNamespace}/deployments/flyte-apps-data-plane/status`, {
      status: { replicas: count, readyReplicas: count, availableReplicas: count },
    });
  await setAvailable(1);

  async function run({ metadata: { name, namespace }, spec }) {
    const { args } = spec.containers[0];
    const stateOf = (target) => (carries(namespace !== releaseNamespace, target) ? "open" : "closed");
    const lines = args.filter((arg) => arg.includes(":")).map((to) => `2030-01-01T00:00:00Z ${stateOf(to)} ${to}\n`);
    logs.set(name, lines.join(""));
    const path = `/api/v1/namespaces/${namespace}/pods/${name}`;
    await kube.request("POST", `${path}/binding`, { metadata: { name }, target: { name: "probes" } });
    const phase = args.includes("--listen") ? "Running" : "Succeeded";
    await kube.request("PATCH", `${path}/status`, {
      status: { phase, podIP: "10.1.2.3", podIPs: [{ ip: "10.1.2.3" }] },
    });
  }

  const stop = new AbortController();
  const running = (async () => {
    for (; !stop.signal.aborted; await pause(100)) {
      const { items } = await kube.request("GET", "/api/v1/pods?fieldSelector=spec.nodeName=");
      for (const pod of items) if (pod.metadata.name.startsWith("flyte-apps-probe-")) await run(pod);
    }
  })();
  return {
    async [Symbol.asyncDispose]() {
      stop.abort();
      await running;
      await setAvailable(0);
      await kube.request("DELETE", "/api/v1/nodes/probes");
      server.close().closeAllConnections();
    },
  };
}

import { once } from "node:events";
import { request as httpRequest, type IncomingMessage, type ServerResponse } from "node:http";
import { createServer } from "node:https";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream/promises";
import { ClusterError, createNamespace } from "@flyte-apps/kube";
import { connectKubernetes } from "@flyte-apps/kube/rest";
import { CREATOR, knativeAdmission, type Simulator, startSimulator } from "@flyte-apps/local-cluster";
import { createLogger } from "@flyte-apps/server";
import { expect, vi } from "vitest";
import type { KubeApi } from "./kube-api.ts";
import { serveOnLoopback } from "./loopback.ts";
import { answerReview, WEBHOOKS, webhookConfiguration } from "./stand-in-webhook.ts";

export interface StandInOptions {
  kube: KubeApi;
  /** Created if missing. */
  namespace: string;
  /** To serve besides that one and its tenants', whose names begin with it and a hyphen. */
  otherNamespaces?: string[];
  allowZeroInitialScale?: boolean;
  workingDir?: string;
}

/** The local cluster's reconciler, processes, gateway and admission, acting on one installation's namespaces in a real API server. */
export async function startKnativeStandIn(options: StandInOptions) {
  const { kube, namespace, otherNamespaces = [], allowZeroInitialScale, workingDir } = options;
  const served = { names: [namespace, ...otherNamespaces], prefix: `${namespace}-` };
  const cluster = connectKubernetes({ namespace, kubeconfig: kube.kubeconfig });
  await createNamespace(cluster);
  const nodeName = `stand-in-${namespace}`;
  const simulator = await startSimulator({
    cluster,
    nodeName,
    serves: (name) => served.names.includes(name) || name.startsWith(served.prefix),
    workingDir,
    gatewayPort: 0,
    logger: createLogger("error"),
  });

  const admit = knativeAdmission({ allowZeroInitialScale });
  const server = createServer(kube.tls, (request, response) => {
    const answer =
      request.method === "POST" ? answerReview(admit, request, response) : serveLogs(simulator, request, response);
    answer.catch((error) => {
      if (response.headersSent) response.destroy();
      else response.writeHead(error instanceof ClusterError ? error.status : 500).end(error.message);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address() as AddressInfo;

  const status = {
    addresses: [{ type: "InternalIP", address: "127.0.0.1" }],
    daemonEndpoints: { kubeletEndpoint: { Port: port } },
  };
  const registrations = [
    { collection: "/api/v1/nodes", object: { apiVersion: "v1", kind: "Node", metadata: { name: nodeName }, status } },
    ...WEBHOOKS.map((webhook) => ({
      collection: `/apis/admissionregistration.k8s.io/v1/${webhook.kind.toLowerCase()}s`,
      object: webhookConfiguration(webhook, served, `https://127.0.0.1:${port}`, kube.ca),
    })),
  ];
  for (const { collection, object } of registrations) await kube.request("POST", collection, object);

  // The API server takes a moment to notice new webhooks.
  const tryCreate = (image: string) =>
    cluster.create(
      "services",
      { metadata: { name: "probe" }, spec: { template: { spec: { containers: [{ image }] } } } },
      { dryRun: true },
    );
  await vi.waitFor(
    async () => {
      await expect(tryCreate("")).rejects.toThrow("denied the request");
      expect((await tryCreate("probe")).metadata.annotations).toHaveProperty([CREATOR]);
    },
    { timeout: 30_000 },
  );

  const clusterLocal = await serveOnLoopback((request, response) => toLocalName(simulator, request, response));
  return {
    gatewayPort: simulator.gatewayPort,
    /** Stands for Knative's cluster-local gateway. */
    clusterLocalPort: clusterLocal.port,
    /** Call it before closing `kube`. */
    async close() {
      clusterLocal.close();
      await simulator.close();
      await cluster.close();
      server.close().closeAllConnections();
      for (const { collection, object } of registrations)
        await kube.request("DELETE", `${collection}/${object.metadata.name}`);
    },
  };
}

/** The local cluster's gateways answer only to names under localhost. */
function toLocalName({ internalPort: port }: Simulator, request: IncomingMessage, response: ServerResponse): void {
  const headers = { ...request.headers, host: request.headers.host.replace(/(:\d+)?$/, ".localhost") };
  const onward = httpRequest(
    { host: "127.0.0.1", port, method: request.method, path: request.url, headers, agent: false },
    (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
  );
  request.pipe(onward.on("error", () => response.destroy()));
}

/** The kubelet's GET /containerLogs/{namespace}/{pod}/{container}, to which the API server passes log requests. */
async function serveLogs(simulator: Simulator, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { pathname, searchParams: query } = new URL(request.url ?? "", "https://127.0.0.1");
  const [namespace = "", pod = "", container = ""] = pathname.split("/").slice(2);
  const closed = new AbortController();
  response.on("close", () => closed.abort());
  const chunks = simulator.logs(namespace, pod, {
    container,
    follow: query.get("follow") === "true",
    previous: query.get("previous") === "true",
    tailLines: query.has("tailLines") ? Number(query.get("tailLines")) : undefined,
    sinceTime: query.get("sinceTime") ?? undefined,
    signal: closed.signal,
  });
  response.writeHead(200, { "content-type": "text/plain" }).flushHeaders();
  await pipeline(query.get("timestamps") === "true" ? chunks : withoutTimestamps(chunks), response);
}

async function* withoutTimestamps(wholeLines: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const lines of wholeLines) yield lines.replace(/(?<=^|\n)\S+ /g, "");
}

import { createNamespace } from "@flyte-apps/kube";
import { connectKubernetes } from "@flyte-apps/kube/rest";
import { AppService } from "@flyte-apps/shared/api";
import { connect, PROTOCOLS } from "../support/client.ts";
import { launch } from "../support/servers.ts";
import { answerOf } from "./cached-get.ts";
import { benchApp, untilReady } from "./fleet.ts";
import { bundle, newNamespace } from "./installation.ts";
import { options } from "./options.ts";
import { compareRates, getRequests, pin, requestFor, SERVER_CORE, startHelper } from "./processes.ts";
import { reportRatio } from "./stats.ts";

const WRITERS = 8;
/** V8 compiles a path after some thousands of calls. Gets make those in a moment, and writes in about this time. */
const WRITES_WARM_UP_MS = 10_000;
const { list, create, update } = AppService.method;

/** The same calls, to both planes in one process and to the server at `--peer`. The apps stay there afterwards. */
export async function peer({ kubeconfig }): Promise<void> {
  const namespace = newNamespace();
  // A peer keeps all apps in one namespace, so we do too.
  const config = {
    internalApps: { enabled: true, namespace, baseDomain: "apps.example.com", tenants: { enabled: false } },
  };
  const ours = await launch("serve", { config, env: { KUBECONFIG: await kubeconfig() }, entry: bundle("flyte-apps") });
  const run = Date.now().toString(36);
  const [read, written] = ["r", "w"].map((prefix) => (name) => ({ project: prefix + run, domain: "dev", name }));

  for (const server of [{ ...ours, namespace }, options.peer]) {
    const api = connect(server.url);
    const cluster =
      server.namespace && connectKubernetes({ namespace: server.namespace, kubeconfig: await kubeconfig() });
    if (cluster) await createNamespace(cluster);
    for (let index = 0; index < 100; index++) await api.apps.create({ app: benchApp(read(`app-${index}`)) });
    for (let index = 0; index < WRITERS; index++) await api.apps.create({ app: benchApp(written(`app-0${index}`)) });
    await untilReady(api, read("app-0"), cluster);
    // The load generator reads no answers, so each kind is checked here.
    for (const protocol of Object.keys(PROTOCOLS)) await connect(server.url, { protocol }).get(read("app-0"));
    if (server.pid) pin(server.pid, SERVER_CORE);
  }
  const page = {
    filterBy: { case: "project", value: { name: read().project, domain: "dev" } },
    request: { limit: 100 },
  };
  for (const { url } of [ours, options.peer]) {
    const { apps } = await connect(url).apps.list(page);
    if (apps.length !== 100) throw new Error(`${url} lists ${apps.length} of 100 apps`);
  }

  const gets = getRequests(read("app-0"));
  const write = (method, app) => ({ ...requestFor(method, { app }), isTemplate: true, connections: WRITERS });
  const bare = await startHelper(
    "bare",
    JSON.stringify([await answerOf(connect(ours.url), read("app-0"))]),
    SERVER_CORE,
  );
  reportRatio(
    "A bare server against the peer: Get, Connect binary",
    await compareRates([bare, gets.binary], [options.peer]),
  );
  bare.child.disconnect();
  for (const [name, request] of [
    ["cached Get, Connect binary", gets.binary],
    ["cached Get, Connect JSON", gets.json],
    ["cached Get, gzipped requests", gets.gzip],
    ["cached Get, gRPC", gets.grpc],
    ["cached Get, gRPC-Web", gets.grpcWeb],
    ["a List page of 100", { ...requestFor(list, page), connections: 4 }],
    ["unchanged deploys", write(create, benchApp(written("app-@@")))],
    ["updates", write(update, benchApp(written("app-@@"), "########"))],
    ["creates", write(create, benchApp(written("new-########")))],
  ]) {
    const warmUpMs = request.isTemplate && WRITES_WARM_UP_MS;
    reportRatio(`Against the peer: ${name}`, await compareRates([ours, request], [options.peer], warmUpMs), 1);
  }
  await ours.stop();
}

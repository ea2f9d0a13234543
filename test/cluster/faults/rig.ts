import { vi } from "vitest";
import { connect } from "../../support/client.ts";
import { startKnativeStandIn } from "../../support/knative-stand-in.ts";
import { startKubeApi } from "../../support/kube-api.ts";
import { type Launched, type LaunchOptions, launchControlPlane, launchDataPlane } from "../../support/servers.ts";
import { tenantNamespace } from "../../support/tenants.ts";
import { startApiProxy } from "./api-proxy.ts";
import { startLink } from "./link.ts";

export type Rig = Awaited<ReturnType<typeof startRig>>;

export const knativePathOf = (project: string) =>
  `/apis/serving.knative.dev/v1/namespaces/${tenantNamespace({ project, domain: "dev" })}`;

export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, { timeout: 75_000, interval: 100 });

/** A process that comes back on the same port. */
async function replica(launch: (options: LaunchOptions) => Promise<Launched>) {
  let current = await launch({});
  const { url, port } = current;
  const self = {
    url,
    port,
    isUp: true,
    stop(signal: NodeJS.Signals) {
      self.isUp = false;
      return current.stop(signal);
    },
    async start(options: LaunchOptions = {}) {
      current = await launch({ port, ...options });
      self.isUp = true;
    },
  };
  return self;
}

/** Two control planes > balancer > two data planes > a proxy each > one API server, with Knative's stand-in. */
export async function startRig(dataPlaneConfig = {}) {
  await using stack = new AsyncDisposableStack();
  const kube = stack.adopt(await startKubeApi(), ({ close }) => close());
  stack.adopt(await startKnativeStandIn({ kube, namespace: "flyte", allowZeroInitialScale: true }), ({ close }) =>
    close(),
  );
  const two = async <T>(start: (index: number) => Promise<T>, stop: (started: T) => unknown) =>
    Promise.all([0, 1].map(async (index) => stack.adopt(await start(index), stop)));

  const proxies = await two(
    () => startApiProxy(kube),
    (proxy) => proxy.close(),
  );
  const dataPlanes = await two(
    (index) =>
      replica((options) => launchDataPlane(proxies[index].kubeconfig, { config: dataPlaneConfig, ...options })),
    (plane) => plane.stop("SIGKILL"),
  );
  const balancer = stack.adopt(await startLink(dataPlanes.map(({ port }) => port)), ({ close }) => close());
  // So long that no expiry can hide a missed invalidation.
  const config = { apps: { cacheTtl: "1h" } };
  const controlPlanes = await two(
    () => replica((options) => launchControlPlane(`http://127.0.0.1:${balancer.port}`, { config, ...options })),
    (plane) => plane.stop("SIGKILL"),
  );

  const owned = stack.move();
  return {
    kube,
    proxies,
    dataPlanes,
    balancer,
    controlPlanes,
    apis: controlPlanes.map(({ url }) => connect(url)),
    /** Ends every fault. */
    async mend() {
      for (const proxy of proxies) proxy.intercept = undefined;
      for (const link of [balancer, ...proxies.map(({ link }) => link)]) link.mend();
      await Promise.all([...dataPlanes, ...controlPlanes].map((plane) => plane.isUp || plane.start()));
    },
    close: () => owned.disposeAsync(),
  };
}

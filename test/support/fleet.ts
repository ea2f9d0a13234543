import { createClient, createRouterTransport } from "@connectrpc/connect";
import { loadConfig } from "@flyte-apps/cli/config";
import { dialInProcess } from "@flyte-apps/control-plane";
import { createLogger, createServerContext } from "@flyte-apps/server";
import { Notifier, unavailable } from "@flyte-apps/shared";
import { AppAdminService, AppService } from "@flyte-apps/shared/api";
import { expect, onTestFinished, vi } from "vitest";
import { ANYONE, callerKey } from "../../packages/control-plane/src/access/caller.ts";
import { createBackend } from "../../packages/control-plane/src/services/backend.ts";
import { publicRoutes } from "../../packages/control-plane/src/services/public-routes.ts";
import { dataPlaneInProcess } from "./in-process.ts";

export const PATIENCE = { timeout: 40_000, interval: 25 };
const TOKEN = "unused";

/** A way to a data plane that a test can cut, or make hang. `drops` loses calls, and `losesAnswers` what comes back. */
export function breakableLink(reach) {
  let cable = new AbortController();
  const changed = new Notifier();
  const link = {
    state: "up",
    drops: (_method) => false,
    losesAnswers: (_method) => false,
    set(state: "up" | "cut" | "hung") {
      link.state = state;
      if (state === "cut") cable.abort(unavailable("the link is cut"));
      if (state !== "cut" && cable.signal.aborted) cable = new AbortController();
      changed.notify();
    },
  };
  async function pass(signal, timeoutMs = 60_000) {
    await changed.until(() => link.state !== "hung", timeoutMs, signal);
    if (link.state !== "up") throw unavailable("the link is cut");
  }
  const transport = {
    async unary(method, signal, timeoutMs, ...rest) {
      await pass(signal, timeoutMs);
      if (link.drops(method)) throw unavailable("the call was lost");
      const answer = await reach().unary(method, signal, timeoutMs, ...rest);
      if (link.losesAnswers(method)) throw unavailable("the answer was lost");
      await pass(signal, timeoutMs);
      return answer;
    },
    async stream(method, hangUp, ...rest) {
      await pass(hangUp);
      const signal = AbortSignal.any([hangUp, cable.signal]);
      const response = await reach().stream(method, signal, ...rest);
      async function* messages() {
        for await (const message of response.message) {
          await pass(signal);
          yield message;
        }
      }
      return { ...response, message: messages() };
    },
  };
  return Object.assign(link, { dial: dialInProcess(transport) });
}

/**
 * Data planes on clusters that only store, given as their pools by name, and hubs for them. The first is the home
 * cluster. Hubs see a change to `settings` as they would one to their file.
 */
export async function startFleet(
  pools,
  { tenants = [{ projects: ["*"], pools: ["default", "gpu"] }], optionsOf } = {},
) {
  const clusters = {};
  /** With options, it replaces a cluster's data plane. The store and the link stay. */
  async function startPlane(name, options = optionsOf?.(name) ?? {}) {
    const { store, link = breakableLink(() => clusters[name].transport) } = clusters[name] ?? {};
    const env = {
      FLYTE_INTERNAL_APPS_CLUSTER_NAME: name,
      FLYTE_INTERNAL_APPS_BASE_DOMAIN: `${name}.test`,
      ...options.env,
    };
    const plane = await dataPlaneInProcess({ store, ...options, env });
    clusters[name] = { ...plane, link };
  }
  for (const name of Object.keys(pools)) await startPlane(name);
  const [home] = Object.keys(pools);
  const entryOf = (name) => ({ name, pools: pools[name], ...(name !== home && { url: name, token: TOKEN }) });
  const settings = { clusters: Object.keys(pools).map(entryOf), tenants };

  async function startHub() {
    const config = loadConfig(undefined, { FLYTE_INTERNAL_APPS_CLUSTER_NAME: home });
    const context = createServerContext(config, createLogger("silent"));
    const backend = createBackend(context, clusters[home].link.dial, TOKEN, {
      settings: { read: () => structuredClone(settings) },
      dialMember: ({ url }) => clusters[url].link.dial,
    });
    const stop = new AbortController();
    const running = backend.membership.run(stop.signal);
    const close = () => {
      stop.abort();
      return running;
    };
    onTestFinished(close);
    await vi.waitFor(() => expect(backend.feed.hasSynced && !backend.fleet.problem).toBe(true), PATIENCE);
    const router = { requestGate: ({ values }) => void values.set(callerKey, ANYONE) };
    const transport = createRouterTransport(publicRoutes(backend, context), { router });
    const apps = createClient(AppService, transport);
    return {
      ...backend,
      transport,
      apps,
      admin: createClient(AppAdminService, transport),
      close,
      get: async (id) => (await apps.get({ identifier: { case: "appId", value: id } })).app,
      untilCutOff: (name, isCutOff = true) =>
        vi.waitFor(() => expect(backend.fleet.members.get(name).isCutOff).toBe(isCutOff), PATIENCE),
    };
  }

  return { clusters, settings, entryOf, startHub, startPlane };
}

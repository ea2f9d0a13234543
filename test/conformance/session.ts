import { randomBytes } from "node:crypto";
import { Status_DeploymentStatus as Phase, Spec_DesiredState, verdictOf } from "@flyte-apps/shared/api";
import { test as base, expect, vi } from "vitest";
import { callApp, nodeApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";

export interface Target {
  url: string;
  token?: string;
  /** Whether the gate is on. Without it an app has a URL only if it allows anonymous callers, so the tests' apps do. */
  isGated?: boolean;
  /** The apps' gateway as host:port or https://host:port, where their names do not resolve. */
  gateway?: string;
  /** The authority of that gateway's certificate, in place of Node's own. */
  ca?: string;
  /** An image with `node` on its PATH. */
  image?: string;
}

export const { ACTIVE, FAILED, STOPPED } = Phase;
export const STOP = { desiredState: Spec_DesiredState.STOPPED };
/** Stock Knative takes about 100 s to end a stopped app's last pod. */
const PATIENCE_MS = 200_000;

export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  return vi.waitFor(check, { timeout: PATIENCE_MS, interval: 50 });
}

function openSession(target: Target) {
  const api = connect(target.url, { token: target.token });
  const project = `ct${randomBytes(4).toString("hex")}`;
  const id = (name: string, where = {}) => ({ project, domain: "dev", name, ...where });
  const app = (appId, options = {}) => {
    const anonymous = !target.isGated && { securityContext: { ...options.securityContext, allowAnonymous: true } };
    return nodeApp(appId, { image: target.image, ...options, ...anonymous });
  };
  const callWith = (token) => (deployed) =>
    callApp(deployed.status.ingress.publicUrl, target.gateway, { token, ca: target.ca });
  return {
    ...api,
    target,
    project,
    id,
    app,
    deploy: async (appId, options = {}) => (await api.apps.create({ app: app(appId, options) })).app,
    setState: async (appId, desiredState) =>
      (await api.apps.update({ app: { metadata: { id: appId }, spec: { desiredState } } })).app,
    reach: (appId, phase) =>
      eventually(async () => {
        const current = await api.get(appId);
        expect(verdictOf(current)?.deploymentStatus, verdictOf(current)?.message).toBe(phase);
        return current;
      }),
    call: callWith(target.isGated ? target.token : ""),
    callAsStranger: callWith(""),
    replicas: async (appId) => (await api.admin.listReplicas({ appId })).replicas,
  };
}

/** Gives each test a project of its own, and deletes the apps of every project that starts with its name. */
export function testsAgainst(target: () => Target) {
  const test = base.extend<{ api: ReturnType<typeof openSession> }>({
    // biome-ignore lint/correctness/noEmptyPattern: vitest reads a fixture's dependencies from this pattern
    api: async ({}, use) => {
      const session = openSession(target());
      await use(session);
      for (const name of [session.project, `${session.project}-x`]) {
        const { apps } = await session.apps.list({ filterBy: { case: "project", value: { name } } });
        for (const app of apps) await session.apps.delete({ appId: app.metadata.id });
      }
    },
  });
  return (name: string, body: (api: ReturnType<typeof openSession>) => Promise<void>) =>
    test(name, { timeout: 2 * PATIENCE_MS }, ({ api }) => body(api));
}

export type Scenario = ReturnType<typeof testsAgainst>;

export function refusal(code: number, message: RegExp | string) {
  return { code, rawMessage: expect.stringMatching(message) };
}

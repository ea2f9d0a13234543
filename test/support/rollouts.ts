import { fromJson } from "@bufbuild/protobuf";
import { createApi, setRunning } from "@flyte-apps/client";
import { AppSchema, phaseOf, Status_DeploymentStatusSchema, verdictOf } from "@flyte-apps/shared/api";
import { expect, onTestFinished, vi } from "vitest";
import { steppedKnative, variableOf } from "../local/model/stepped-knative.ts";
import { dataPlaneInProcess } from "./in-process.ts";
import { inTenant } from "./tenants.ts";

export const ID = { project: "p", domain: "d", name: "web" };
export const NAME = "web-p-d";
export const STEP_MS = 60_000;
export const CANARY = { canary: { steps: [10, 50], stepTime: { seconds: 60n } } };

/** An app whose pods are known by `code`. `fate` is one of the stepped Knative's, and the rest is a spec in JSON. */
export function appOf(code: string, { fate = "serves", container = {}, ...spec } = {}) {
  const env = Object.entries({ CODE: code, FATE: fate }).map(([key, value]) => ({ key, value }));
  return fromJson(AppSchema, {
    metadata: { id: ID },
    spec: { container: { image: "app:1", env, ...container }, ...spec },
  });
}

/** Lets a test move `Date.now` ahead. */
export function movableClock() {
  const realNow = Date.now;
  let aheadMs = 0;
  Date.now = () => realNow() + aheadMs;
  return {
    skip(ms: number) {
      aheadMs += ms;
    },
    [Symbol.dispose]() {
      Date.now = realNow;
    },
  };
}

/** A data plane on which `first` serves as version 1, with a Knative that moves while the test waits. */
export async function servingApp({ first = appOf("a"), ...options } = {}) {
  const plane = await dataPlaneInProcess(options);
  const { admin } = plane;
  const store = inTenant(plane.store);
  const knative = steppedKnative(store, NAME);
  const clock = movableClock();
  onTestFinished(() => clock[Symbol.dispose]());
  const revisions = async () => (await store.list("revisions", {})).items;

  const until = (check) =>
    vi.waitFor(
      async () => {
        while (await knative.step());
        return check();
      },
      { timeout: 30_000, interval: 5 },
    );

  async function status() {
    const app = await plane.get(ID);
    const phase = Status_DeploymentStatusSchema.value[phaseOf(app)].localName;
    return `${phase}: ${verdictOf(app).message}`;
  }

  async function says(pattern: RegExp) {
    const told = await until(async () => {
      const told = await status();
      expect(told).toMatch(pattern);
      return told;
    });
    for (const { metadata } of await revisions()) expect(told).not.toContain(metadata.name);
    return told;
  }

  const api = createApi(plane.transport, 30_000);
  await admin.deploy({ app: first });
  await says(/^ACTIVE/);
  return {
    ...plane,
    /** In the app's namespace. */
    store,
    home: plane.store,
    api,
    knative,
    until,
    status,
    says,
    deploy: (app, rollout?) => admin.deploy({ app, rollout }),
    async stopAndStart() {
      await setRunning(api, ID, false);
      await says(/^STOPPED: Stopped\.$/);
      await setRunning(api, ID, true);
    },
    service: () => store.get("services", NAME),
    rollout: async () => (await admin.getRollout({ appId: ID })).rollout,
    versions: async () => (await admin.listVersions({ appId: ID })).versions,
    /** The code of each pod that runs an app. */
    running: async () => (await knative.pods()).map((pod) => variableOf(pod, "CODE")).filter(Boolean),
    codeOf: async (revision: string) => variableOf(await store.get("revisions", revision), "CODE"),
    /** Percentages by code. */
    async split() {
      const { service, revisions } = await knative.routed();
      const shareOf = ({ metadata }) => service.status.traffic.find((it) => it.revisionName === metadata.name).percent;
      return Object.fromEntries(revisions.map((revision) => [variableOf(revision, "CODE"), shareOf(revision)]));
    },
    /** Timers do not move with the clock, so a change to the KService has the reconciler look again. */
    async pass(ms: number) {
      clock.skip(ms);
      await store.patch("services", NAME, { metadata: { annotations: { time: String(Date.now()) } } });
    },
  };
}

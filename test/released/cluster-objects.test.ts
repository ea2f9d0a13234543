import { readdirSync } from "node:fs";
import { fromJson } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { ClusterError, KNATIVE } from "@flyte-apps/kube";
import { knativeAdmission, MemoryCluster } from "@flyte-apps/local-cluster";
import { AppSchema, Status_DeploymentStatus as Phase, phaseOf } from "@flyte-apps/shared/api";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { steppedKnative } from "../local/model/stepped-knative.ts";
import { PATIENCE } from "../support/access.ts";
import { dataPlaneInProcess } from "../support/in-process.ts";
import { movableClock } from "../support/rollouts.ts";
import { expectSameAnswers, idOf, listedNames, rolloutAnswer, secretUses, setState, wasStopped } from "./answers.ts";
import { RELEASES } from "./releases.ts";

const CLUSTERS = RELEASES.flatMap(({ name, path, read }) =>
  readdirSync(path("clusters")).map((file) => ({ name: `${name}/${file}`, ...read(`clusters/${file}`) })),
);

describe.each(CLUSTERS)(
  "the objects in $name",
  ({ allowZeroInitialScale, recordedAt, env, objects, apps, secrets = [] }) => {
    /** The clock goes back to the time of the recording, as a canary's step would be long over otherwise. */
    async function open({ local = {}, overrides = {} } = {}) {
      const clock = movableClock();
      onTestFinished(() => clock[Symbol.dispose]());
      if (recordedAt) clock.skip(Date.parse(recordedAt) - Date.now());
      const stored = Object.entries(objects).flatMap(([resource, items]) => items.map((item) => [resource, item]));
      const storage = { load: () => structuredClone(stored), save() {}, remove() {} };
      const admit = knativeAdmission({ allowZeroInitialScale });
      const store = new MemoryCluster({ namespace: "flyte", admit, storage });
      // As the changelog's steps say. The reconciler would otherwise begin to close the apps.
      const upgrading = { FLYTE_INTERNAL_APPS_PUBLIC_ROUTES: env?.FLYTE_APPS_GATE_ENABLED ? "anonymous" : "all" };
      return { ...(await dataPlaneInProcess({ store, env: { ...upgrading, ...env }, local, overrides })), clock };
    }

    /** With no Knative to answer it, the reconciler's first step would leave an app half way. */
    function openAsStored() {
      const heldUp = (verb) =>
        function (resource, ...rest) {
          return resource === "services" ? Promise.reject(new ClusterError(409, "")) : this[verb](resource, ...rest);
        };
      return open({ overrides: { patch: heldUp("patch"), update: heldUp("update") } });
    }

    /** Has Knative move one app until `check` passes. The stepped Knative takes every Revision that it sees for its own. */
    function until({ store }, recorded, check) {
      const { name } = objects.services.find(
        ({ metadata }) => metadata.labels["flyte.org/app-name"] === idOf(recorded).name,
      ).metadata;
      const list = (resource) => store.list(resource, { labels: { [KNATIVE.service]: name } });
      const view = new Proxy(store, { get: (_, member) => (member === "list" ? list : store[member].bind(store)) });
      const knative = steppedKnative(view, name);
      return vi.waitFor(async () => {
        while (await knative.step());
        await check();
      }, PATIENCE);
    }

    /** Percentages by version. */
    async function split({ admin }, recorded) {
      const { versions } = await admin.listVersions({ appId: idOf(recorded) });
      return Object.fromEntries(
        versions.filter((it) => it.trafficPercent).map((it) => [it.revision, it.trafficPercent]),
      );
    }

    test("are listed, and give the same apps and history", async () => {
      const plane = await openAsStored();
      expect(await listedNames(plane)).toEqual(apps.map((recorded) => idOf(recorded).name));
      for (const recorded of apps) {
        await expectSameAnswers(plane, recorded);
        expect(phaseOf(await plane.get(idOf(recorded))) === Phase.STOPPED).toBe(wasStopped(recorded));
      }
      expect(await secretUses(plane)).toMatchObject(secrets);
    });

    test.each(apps.filter(({ app }) => app.spec.ingress?.cname))(
      "keep the hosts of $app.metadata.id.name from other apps",
      async ({ deployed }) => {
        const { admin } = await open();
        for (const [field, host] of Object.entries(deployed.spec.ingress)) {
          const metadata = { id: { ...deployed.metadata.id, name: "other" } };
          const app = fromJson(AppSchema, { metadata, spec: { ...deployed.spec, ingress: { [field]: host } } });
          await expect(admin.deploy({ app })).rejects.toThrow(/failed_precondition.* the host /);
        }
      },
    );

    const inRollout = (...phases) => apps.filter(({ getRollout }) => phases.includes(getRollout?.rollout?.phase));

    test.each(apps.filter(({ phase }) => phase))(
      "leave $app.metadata.id.name $phase, with the same rollout",
      async (recorded) => {
        const stored = await openAsStored();
        // A canary's step begins again.
        const { notes, stepEndsAt, ...rollout } = recorded.getRollout.rollout ?? {};
        expect(phaseOf(await stored.get(idOf(recorded)))).toBe(Phase[recorded.phase]);
        if (!recorded.getRollout.rollout)
          return expect((await rolloutAnswer(stored, recorded)).rollout).toBeUndefined();
        await stored.close();
        const plane = await open();
        await until(plane, recorded, async () =>
          expect((await rolloutAnswer(plane, recorded)).rollout).toMatchObject(rollout),
        );
      },
    );

    test.each(inRollout("PHASE_PREVIEW", "PHASE_CANARY"))("let $app.metadata.id.name be promoted", async (recorded) => {
      const plane = await open();
      await plane.admin.promote({ appId: idOf(recorded) });
      await until(plane, recorded, async () => {
        expect(phaseOf(await plane.get(idOf(recorded)))).toBe(Phase.ACTIVE);
        expect(await split(plane, recorded)).toEqual({ 2: 100 });
      });
    });

    test.each(inRollout("PHASE_PREVIEW", "PHASE_CANARY"))("let $app.metadata.id.name be aborted", async (recorded) => {
      const plane = await open();
      await plane.admin.abort({ appId: idOf(recorded) });
      await until(plane, recorded, async () => {
        expect(phaseOf(await plane.get(idOf(recorded)))).toBe(Phase.FAILED);
        expect(await split(plane, recorded)).toEqual({ 1: 100 });
      });
    });

    test.each(inRollout("PHASE_CANARY"))("let $app.metadata.id.name go on to its next step", async (recorded) => {
      const figures = async (_, { end }) => new Map([[end, { requests: 100, errors: 0, latencyMs: 10 }]]);
      const plane = await open({ local: { figures } });
      const { policy } = recorded.getRollout.rollout;
      const stepEnd = async () => (await rolloutAnswer(plane, recorded)).rollout.stepEndsAt;
      await until(plane, recorded, async () => expect(await stepEnd()).toBeDefined());
      plane.clock.skip(Date.parse(await stepEnd()) - Date.now() + 1000);
      // Timers do not move with the clock, so a change to the KService has the reconciler look again.
      await plane.store.patch("services", `${idOf(recorded).name}-demo-dev`, {
        metadata: { annotations: { time: "later" } },
      });
      await until(plane, recorded, async () => expect((await split(plane, recorded))[2]).toBe(policy.canary.steps[1]));
    });

    test.each(apps.filter(({ phase }) => phase === "FAILED"))(
      "let $app.metadata.id.name be rolled back",
      async (recorded) => {
        const plane = await open();
        expect((await plane.admin.rollback({ appId: idOf(recorded) })).revision).toBe(1n);
        await until(plane, recorded, async () => expect(phaseOf(await plane.get(idOf(recorded)))).toBe(Phase.ACTIVE));
      },
    );

    // An app with no `deployed` has a spec that the release took and that a later one may refuse.
    test("get no new version and no new pods when the same apps are deployed again", async () => {
      const plane = await open();
      // The spec of a version that has failed is a request to try it again.
      const isRetried = (name) => apps.some((it) => idOf(it).name === name && it.phase === "FAILED");
      for (const recorded of apps.filter(({ deployed }) => deployed)) {
        const headers = { "flyte-apps-subject": recorded.versions[0].actor };
        const { app } = await plane.apps.create({ app: fromJson(AppSchema, recorded.deployed) }, { headers });
        expect(app.metadata.revision).toBe(BigInt(recorded.app.metadata.revision));
        expect((await plane.admin.listVersions({ appId: idOf(recorded) })).versions).toHaveLength(
          recorded.versions.length,
        );
      }
      for (const { metadata, spec } of objects.services) {
        if (metadata.labels["flyte.org/app-stopped"] || isRetried(metadata.labels["flyte.org/app-name"])) continue;
        // Knative replaces the pods at any change to the template.
        expect((await plane.store.get("services", metadata.name)).spec.template).toEqual(spec.template);
      }
    });

    test("can be stopped, with their specs kept, and deleted with their history", async () => {
      const plane = await open();
      for (const recorded of apps) {
        const id = idOf(recorded);
        expect(phaseOf(await setState(plane, id, "STOPPED"))).toBe(Phase.STOPPED);
        expect((await plane.get(id)).spec.appPayload).toEqual(fromJson(AppSchema, recorded.app).spec.appPayload);
        await plane.apps.delete({ appId: id });
        await expect(plane.get(id)).rejects.toMatchObject({ code: Code.NotFound });
      }
      await vi.waitFor(async () => {
        for (const resource of ["services", "revisions", "controllerrevisions"])
          expect((await plane.store.list(resource, {})).items).toEqual([]);
      }, PATIENCE);
    });
  },
);

import { readdirSync } from "node:fs";
import { fromJson } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { knativeAdmission, MemoryCluster } from "@flyte-apps/local-cluster";
import { AppSchema, Status_DeploymentStatus as Phase, phaseOf } from "@flyte-apps/shared/api";
import { describe, expect, test, vi } from "vitest";
import { PATIENCE } from "../support/access.ts";
import { dataPlaneInProcess } from "../support/in-process.ts";
import { expectSameAnswers, idOf, listedNames, setState, wasStopped } from "./answers.ts";
import { RELEASES } from "./releases.ts";

const CLUSTERS = RELEASES.flatMap(({ name, path, read }) =>
  readdirSync(path("clusters")).map((file) => ({ name: `${name}/${file}`, ...read(`clusters/${file}`) })),
);

describe.each(CLUSTERS)("the objects in $name", ({ allowZeroInitialScale, objects, apps }) => {
  function open() {
    const stored = Object.entries(objects).flatMap(([resource, items]) => items.map((item) => [resource, item]));
    const storage = { load: () => structuredClone(stored), save() {}, remove() {} };
    const admit = knativeAdmission({ allowZeroInitialScale });
    return dataPlaneInProcess({ store: new MemoryCluster({ namespace: "flyte", admit, storage }) });
  }

  test("are listed, and give the same apps and history", async () => {
    const plane = await open();
    expect(await listedNames(plane)).toEqual(apps.map((recorded) => idOf(recorded).name));
    for (const recorded of apps) {
      await expectSameAnswers(plane, recorded);
      expect(phaseOf(await plane.get(idOf(recorded))) === Phase.STOPPED).toBe(wasStopped(recorded));
    }
  });

  // An app with no `deployed` has a spec that the release took and that a later one may refuse.
  test("get no new version and no new pods when the same apps are deployed again", async () => {
    const plane = await open();
    for (const recorded of apps.filter(({ deployed }) => deployed)) {
      const headers = { "flyte-apps-subject": recorded.versions[0].actor };
      const { app } = await plane.apps.create({ app: fromJson(AppSchema, recorded.deployed) }, { headers });
      expect(app.metadata.revision).toBe(BigInt(recorded.app.metadata.revision));
      expect((await plane.admin.listVersions({ appId: idOf(recorded) })).versions).toHaveLength(
        recorded.versions.length,
      );
    }
    for (const { metadata, spec } of objects.services) {
      if (metadata.labels["flyte.org/app-stopped"]) continue;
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
      for (const resource of Object.keys(objects)) expect((await plane.store.list(resource, {})).items).toEqual([]);
    }, PATIENCE);
  });
});

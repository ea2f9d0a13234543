import { Code } from "@connectrpc/connect";
import { PlanResponse_Action as Action, phaseOf, Spec_DesiredState, verdictOf } from "@flyte-apps/shared/api";
import { expect } from "vitest";
import { ACTIVE, refusal, type Scenario, STOP, STOPPED } from "./session.ts";

export function writeScenarios(scenario: Scenario): void {
  scenario("an unchanged deploy changes nothing, and a new description rolls no pod", async (api) => {
    const id = api.id("same");
    await api.deploy(id);
    const before = await api.reach(id, ACTIVE);
    const again = await api.deploy({ ...id, org: "127" }, { desiredState: Spec_DesiredState.STARTED });
    expect([again.metadata, again.status.lastUpdatedAt]).toEqual([before.metadata, before.status.lastUpdatedAt]);

    const described = await api.deploy(id, { profile: { shortDescription: "new words" } });
    expect(described.metadata.revision).toBe(2n);
    expect(verdictOf(described)).toMatchObject({
      deploymentStatus: ACTIVE,
      deploymentId: verdictOf(before).deploymentId,
    });
  });

  scenario("an outdated revision is Aborted, unless it only stops or starts", async (api) => {
    const id = api.id("stale");
    await api.deploy(id);
    await api.deploy(id, { version: "2" });
    const basedOnFirst = (options) => {
      const app = api.app(id, options);
      app.metadata.revision = 1n;
      return api.apps.update({ app });
    };
    await expect(basedOnFirst({ version: "3" })).rejects.toMatchObject(refusal(Code.Aborted, "at revision 2"));
    await expect(basedOnFirst({ version: "3", ...STOP })).rejects.toMatchObject({ code: Code.Aborted });
    expect(phaseOf(await api.get(id))).toBe(STOPPED);
    const { app: stopped } = await basedOnFirst({ version: "1", ...STOP });
    expect([phaseOf(stopped), stopped.spec.appPayload.value.env[0].value]).toEqual([STOPPED, "2"]);
    expect((await api.setState(id, Spec_DesiredState.STOPPED)).status.lastUpdatedAt).toEqual(
      stopped.status.lastUpdatedAt,
    );
    const { app: started } = await basedOnFirst({ version: "2" });
    expect(started.metadata.revision).toBe(2n);
    expect(phaseOf(started)).not.toBe(STOPPED);
  });

  scenario("concurrent writers each get a revision of their own", async (api) => {
    const id = api.id("race");
    const answers = await Promise.all(
      ["a", "b", "c", "d", "e", "f"].map((version) => api.deploy(id, { version, ...STOP })),
    );
    expect(answers.map(({ metadata }) => Number(metadata.revision)).sort()).toEqual([1, 2, 3, 4, 5, 6]);
  });

  scenario("an app whose name clashes with another's can neither see nor touch it", async (api) => {
    const id = api.id("svc", { domain: "x-dev" });
    const first = await api.deploy(id);
    for (const rival of [api.id("svc", { project: `${api.project}-x` }), { ...id, name: "SVC" }]) {
      await expect(api.get(rival)).rejects.toMatchObject({ code: Code.NotFound });
      await expect(api.setState(rival, Spec_DesiredState.STOPPED)).rejects.toMatchObject({ code: Code.NotFound });
      await api.apps.delete({ appId: rival });
      // With tenants it gets a name of its own. In one namespace it is refused.
      await api.deploy(rival, { version: "rival" }).then(
        ({ status }) => expect(status.ingress.vpcUrl).not.toBe(first.status.ingress.vpcUrl),
        (error) => expect(error).toMatchObject(refusal(Code.FailedPrecondition, "clashes with another app")),
      );
      await api.apps.delete({ appId: rival });
    }
    expect((await api.get(id)).spec).toEqual(first.spec);
  });

  scenario("a refused request names its cause and changes nothing", async (api) => {
    const id = api.id("refused");
    const before = await api.deploy(id);
    const pod = (container) => ({
      appPayload: { case: "pod", value: { podSpec: { containers: [{ image: "busybox", ...container }] } } },
    });
    const cases = [
      [{ image: "Not An Image" }, "spec.container.image"],
      [{ autoscaling: { replicas: { min: 3, max: 1 } } }, "spec.autoscaling.replicas.min"],
      [{ profile: { shortDescription: "x".repeat(200_000) } }, "256 KiB"],
      [pod({ resources: { limits: { memory: "1GB" } } }), String.raw`containers\[0\].resources.limits\[memory\]`],
      [pod({ comand: ["typo"] }), String.raw`spec.pod.pod_spec.containers\[0\].comand`],
    ];
    for (const [options, field] of cases) {
      await expect(api.deploy(id, options)).rejects.toMatchObject(refusal(Code.InvalidArgument, field));
    }
    for (const name of ["1st", "my_app", "a.b", ""]) {
      await expect(api.deploy(api.id(name))).rejects.toMatchObject(refusal(Code.InvalidArgument, "metadata.id.name"));
    }
    expect(await api.get(id)).toMatchObject({ metadata: before.metadata, spec: before.spec });
    expect((await api.admin.listVersions({ appId: id })).versions).toHaveLength(1);
  });

  scenario("history keeps 20 versions through a stop, and goes with the app", async (api) => {
    const appId = api.id("history");
    await api.deploy(appId, STOP);
    for (let version = 2; version <= 22; version++) {
      await api.apps.update({ app: api.app(appId, { version: String(version), ...STOP }), reason: `step ${version}` });
    }
    const { versions } = await api.admin.listVersions({ appId });
    expect(versions.map(({ revision }) => Number(revision))).toEqual(Array.from({ length: 20 }, (_, at) => 22 - at));
    expect(versions[0]).toMatchObject({
      reason: "step 22",
      changes: [{ path: "spec.container.env[VERSION].value", before: '"21"', after: '"22"', sensitive: true }],
    });
    await expect(api.admin.rollback({ appId, revision: 2n })).rejects.toMatchObject({ code: Code.NotFound });
    const { app } = await api.admin.rollback({ appId, revision: 5n, reason: "why not" });
    expect([app.metadata.revision, app.spec.appPayload.value.env[0].value, phaseOf(app)]).toEqual([23n, "5", STOPPED]);
    expect((await api.admin.listVersions({ appId })).versions[0].reason).toBe("Rollback to version 5: why not");

    await api.apps.delete({ appId });
    await api.deploy(appId, STOP);
    expect((await api.admin.listVersions({ appId })).versions).toHaveLength(1);
  });

  scenario("a plan says what a deploy would do, and does none of it", async (api) => {
    const id = api.id("plan");
    const plan = (options) => api.admin.plan({ app: api.app(id, options) });
    expect(await plan()).toMatchObject({
      action: Action.CREATE,
      rollsPods: true,
      kservice: { metadata: { name: `plan-${api.project}-dev` } },
    });
    await expect(api.get(id)).rejects.toMatchObject({ code: Code.NotFound });

    await api.deploy(id);
    expect(await plan()).toMatchObject({ action: Action.NONE, rollsPods: false, changes: [] });
    expect(await plan({ version: "2" })).toMatchObject({
      action: Action.UPDATE,
      rollsPods: true,
      changes: [{ after: '"2"' }],
    });
    expect(await plan({ profile: { name: "n" } })).toMatchObject({
      rollsPods: false,
      changes: [{ path: "spec.profile.name" }],
    });
    expect(await plan(STOP)).toMatchObject({ action: Action.STOP, rollsPods: true });
    const typo = {
      appPayload: { case: "pod", value: { podSpec: { containers: [{ image: "busybox" }], volums: [] } } },
    };
    expect((await plan(typo)).refusal).toMatchObject({
      code: "invalid_argument",
      message: expect.stringContaining("volums"),
    });
    const after = await api.get(id);
    expect([after.metadata.revision, after.spec.desiredState]).toEqual([1n, Spec_DesiredState.UNSPECIFIED]);
  });
}

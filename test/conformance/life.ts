import { Code } from "@connectrpc/connect";
import { phaseOf, Spec_DesiredState, Status_Substate as Substate, verdictOf } from "@flyte-apps/shared/api";
import { expect } from "vitest";
import { outcomeOf } from "../support/access.ts";
import { CRASH } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { ACTIVE, eventually, FAILED, type Scenario, STOP, STOPPED } from "./session.ts";

export function lifeScenarios(scenario: Scenario): void {
  scenario("an app is created, updated, stopped, started and deleted", async (api) => {
    const id = api.id("life");
    const created = await api.deploy(id);
    expect(created.metadata.revision).toBe(1n);
    const first = await api.reach(id, ACTIVE);
    expect(first.status.ingress.publicUrl).toBe(created.status.ingress.publicUrl);
    expect((await api.call(first)).body.env).toMatchObject({
      VERSION: "1",
      FLYTE_INTERNAL_EXECUTION_PROJECT: api.project,
    });
    expect((await api.callAsStranger(first)).status).toBe(api.target.isGated ? 401 : 200);
    const asStranger = await outcomeOf(() => connect(api.target.url).get(id));
    expect(asStranger).toBe(api.target.token ? "unauthenticated" : "ok");

    const { app: updated } = await api.apps.update({ app: api.app(id, { version: "2" }) });
    expect(updated.metadata.revision).toBe(2n);
    expect(phaseOf(updated)).not.toBe(ACTIVE);
    expect((await api.call(await api.reach(id, ACTIVE))).body.env.VERSION).toBe("2");

    const stopped = await api.setState(id, Spec_DesiredState.STOPPED);
    expect([phaseOf(stopped), stopped.metadata.revision]).toEqual([STOPPED, 2n]);
    await eventually(async () => expect((await api.call(stopped)).status).toBe(404));
    await eventually(async () => {
      expect(verdictOf(await api.get(id)).deploymentId).not.toBe("");
      expect(await api.replicas(id)).toEqual([]);
    });

    const started = await api.setState(id, Spec_DesiredState.ACTIVE);
    expect([started.spec.desiredState, started.metadata.revision]).toEqual([Spec_DesiredState.ACTIVE, 2n]);
    expect((await api.call(await api.reach(id, ACTIVE))).body.env.VERSION).toBe("2");

    await api.apps.delete({ appId: id });
    await expect(api.get(id)).rejects.toMatchObject({ code: Code.NotFound });
    await eventually(async () => expect((await api.call(started)).status).toBe(404));
    await expect(api.apps.delete({ appId: id })).resolves.toBeDefined();
  });

  scenario("a crashing update fails with its cause while the old Revision serves, until a rollback", async (api) => {
    const id = api.id("crash");
    await api.deploy(id);
    await api.reach(id, ACTIVE);
    await api.deploy(id, { script: CRASH });
    const failed = await api.reach(id, FAILED);
    expect(verdictOf(failed)).toMatchObject({ substate: Substate.CRASH_LOOP, revision: 2n });
    expect(verdictOf(failed).message).toMatch(/exit code 3.*still serves/s);
    expect((await api.call(failed)).body.env.VERSION).toBe("1");

    expect((await api.admin.rollback({ appId: id })).app.metadata.revision).toBe(3n);
    expect((await api.call(await api.reach(id, ACTIVE))).status).toBe(200);
  });

  scenario("a missing Secret fails the app", async (api) => {
    const id = api.id("secret");
    await api.deploy(id, { securityContext: { secrets: [{ group: "no-such-secret", key: "k", envVar: "K" }] } });
    expect(verdictOf(await api.reach(id, FAILED))).toMatchObject({
      substate: Substate.SECRET_MOUNT_ERROR,
      message: expect.stringContaining("no-such-secret"),
    });
  });

  scenario("an app can be created stopped, and a spec sent with a stop runs at the next start", async (api) => {
    const id = api.id("later");
    expect(phaseOf(await api.deploy(id, STOP))).toBe(STOPPED);
    const { app } = await api.apps.update({ app: api.app(id, { version: "2", ...STOP }) });
    expect([phaseOf(app), app.metadata.revision]).toEqual([STOPPED, 2n]);
    await api.setState(id, Spec_DesiredState.STARTED);
    expect((await api.call(await api.reach(id, ACTIVE))).body.env.VERSION).toBe("2");
  });

  scenario("a private app has no public URL, also after a stop and a start", async (api) => {
    const id = api.id("private");
    const open = await api.deploy(id);
    await api.reach(id, ACTIVE);
    await api.deploy(id, { ingress: { private: true } });
    await api.setState(id, Spec_DesiredState.STOPPED);
    await api.setState(id, Spec_DesiredState.ACTIVE);
    expect((await api.reach(id, ACTIVE)).status.ingress.publicUrl).toBe("");
    await eventually(async () => expect((await api.call(open)).status).toBe(404));
  });

  scenario("a deleted replica is replaced, and a restart replaces all", async (api) => {
    const [id, other] = [api.id("replicas"), api.id("other")];
    await api.deploy(id);
    await api.deploy(other, STOP);
    const app = await api.reach(id, ACTIVE);
    const running = async () => {
      const replicas = (await api.replicas(id)).filter(({ status }) => status.deploymentStatus === "Running");
      expect(replicas).toHaveLength(1);
      return replicas[0].metadata.id.name;
    };
    const name = await eventually(running);
    await expect(api.admin.deleteReplica({ replicaId: { appId: other, name } })).rejects.toMatchObject({
      code: Code.NotFound,
    });
    await api.admin.deleteReplica({ replicaId: { appId: id, name } });
    expect(await eventually(running)).not.toBe(name);

    expect((await api.admin.restart({ appId: id })).app.metadata.revision).toBe(1n);
    expect(verdictOf(await api.reach(id, ACTIVE)).deploymentId).not.toBe(verdictOf(app).deploymentId);
    await expect(api.admin.restart({ appId: other })).rejects.toMatchObject({ code: Code.FailedPrecondition });
  });
}

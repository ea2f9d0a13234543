import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { createClient } from "@connectrpc/connect";
import { FleetService, Move_Phase, phaseOf, SecretService, Status_DeploymentStatus } from "@flyte-apps/shared/api";
import { expect, test, vi } from "vitest";
import { dyingWrites } from "../support/dying-writes.ts";
import { PATIENCE, startFleet } from "../support/fleet.ts";
import { appOf, ID, NAME } from "../support/rollouts.ts";
import { ownersAmong, storedCopies } from "../support/stored-copies.ts";
import { inTenant } from "../support/tenants.ts";
import { steppedKnative } from "./model/stepped-knative.ts";

const POOLS = { home: ["default"], east: ["gpu"], west: ["gpu"] };
const MOVE = { appId: ID, cluster: "west", linger: durationFromMs(1000) };
const SPEC = {
  clusterPool: "gpu",
  securityContext: { secrets: [{ key: "token", envVar: "TOKEN", mountRequirement: "ENV_VAR" }] },
};

/** Moves a serving app until the hub and all data planes die at one write, and has new ones end the move. */
async function moveWithCrash(fatal, when) {
  const { fate, overrides } = dyingWrites(when);
  const { clusters, startHub, startPlane } = await startFleet(POOLS, { optionsOf: () => ({ overrides }) });
  const knatives = Object.values(clusters).map(({ store }) => steppedKnative(inTenant(store), NAME));
  const until = (check) =>
    vi.waitFor(async () => {
      for (const knative of knatives) while (await knative.step());
      return check();
    }, PATIENCE);
  const fleetOf = ({ transport }) => createClient(FleetService, transport);
  const hasMoved = async (hub) => {
    const { phase, to } = (await fleetOf(hub).getClusterMove({ appId: ID })).move;
    return phase === Move_Phase.DONE && to === "west";
  };
  const versionsAt = async (hub) =>
    (await hub.admin.listVersions({ appId: ID })).versions.map(({ app }) => app.spec.appPayload.value.env[0].value);
  const closeAll = (hub) => Promise.all([hub, ...Object.values(clusters)].map(({ close }) => close()));

  const first = await startHub();
  const secretSpec = { value: { case: "stringValue", value: "hunter2" } };
  await createClient(SecretService, first.transport).createSecret({ id: { ...ID, name: "token" }, secretSpec });
  for (const code of ["a", "b", "c"]) {
    await first.admin.deploy({ app: appOf(code, SPEC) });
    await until(async () => expect(phaseOf(await first.get(ID))).toBe(Status_DeploymentStatus.ACTIVE));
  }
  expect((await first.get(ID)).status.assignedCluster).toBe("east");
  fate.left = fatal;
  const wasAcknowledged = await fleetOf(first)
    .moveToCluster(MOVE)
    .then(Boolean, (error) => void expect(fate.diedAt, String(error)).not.toBe(""));
  await until(async () => expect(fate.diedAt || (await hasMoved(first))).toBeTruthy());
  // What a hub saves as it closes is no step of the move.
  fate.left = Infinity;
  await closeAll(first);
  const where = `write ${fatal}, ${fate.diedAt}`;
  expect(ownersAmong(await storedCopies(clusters, ID.name)), where).toHaveLength(1);

  for (const name of Object.keys(POOLS)) await startPlane(name, {});
  const second = await startHub();
  await until(() => expect(second.fleet.members.values().every(({ feed }) => feed.hasSynced)).toBe(true));
  if (!wasAcknowledged) await fleetOf(second).moveToCluster(MOVE);
  const seen = new Set();
  await until(async () => {
    seen.add((await second.apps.list({})).apps.map(phaseOf).join());
    expect(await hasMoved(second), where).toBe(true);
  });
  expect([...seen], where).toEqual([String(Status_DeploymentStatus.ACTIVE)]);
  expect(await versionsAt(second), where).toEqual(["c", "b", "a"]);
  expect(await storedCopies(clusters, ID.name), where).toEqual([{ cluster: "west", uid: expect.any(String) }]);
  const { items: secrets } = await inTenant(clusters.west.store).list("secrets", {});
  expect(JSON.stringify(secrets), where).toContain(btoa("hunter2"));
  await closeAll(second);
  return Boolean(fate.diedAt);
}

test.for(["before", "after"])(
  "when hub and data planes die %s any one write of a move, the app stays one, serves, and arrives whole",
  { timeout: 300_000 },
  async (when) => {
    let fatal = 1;
    while (await moveWithCrash(fatal, when)) fatal++;
    expect(fatal).toBeGreaterThan(15);
  },
);

import { toJson } from "@bufbuild/protobuf";
import {
  AppSchema,
  GetRolloutResponseSchema,
  ListSecretUsesResponseSchema,
  Spec_DesiredState,
  VersionSchema,
} from "@flyte-apps/shared/api";
import { expect } from "vitest";

export const idOf = ({ app }) => app.metadata.id;
export const wasStopped = ({ app }) => app.spec.desiredState === "DESIRED_STATE_STOPPED";

export async function setState({ apps }, id, state: "ACTIVE" | "STOPPED") {
  return (await apps.update({ app: { metadata: { id }, spec: { desiredState: Spec_DesiredState[state] } } })).app;
}

export async function listedNames({ apps }) {
  return (await apps.list({})).apps.map(({ metadata }) => metadata.id.name);
}

export async function rolloutAnswer({ admin }, recorded) {
  return toJson(GetRolloutResponseSchema, await admin.getRollout({ appId: idOf(recorded) }));
}

export async function secretUses({ admin }) {
  return toJson(ListSecretUsesResponseSchema, await admin.listSecretUses({})).secrets ?? [];
}

/** The spec is the user's, so it must be equal. Metadata and versions may gain fields. */
export async function expectSameAnswers({ get, admin }, recorded) {
  const { metadata, spec } = toJson(AppSchema, await get(idOf(recorded)));
  expect(spec).toEqual(recorded.app.spec);
  expect(metadata).toMatchObject(recorded.app.metadata);
  const { versions } = await admin.listVersions({ appId: idOf(recorded) });
  expect(versions.map((version) => toJson(VersionSchema, version))).toMatchObject(recorded.versions);
  expect((await rolloutAnswer({ admin }, recorded)).policy).toEqual(recorded.getRollout?.policy);
}

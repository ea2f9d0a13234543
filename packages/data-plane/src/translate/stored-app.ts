import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { base64Decode, base64Encode } from "@bufbuild/protobuf/wire";
import { type AppName, appKey, DECODE_OPTIONS, messageOf } from "@flyte-apps/shared";
import {
  IdentifierSchema,
  type Meta,
  MetaSchema,
  type Spec,
  Spec_DesiredState,
  SpecSchema,
} from "@flyte-apps/shared/api";
import { z } from "zod";
import type { KService, ObjectMeta, StringMap } from "../cluster/objects.ts";
import { encodeDescription, specHash } from "./canonical.ts";
import { FLYTE, kserviceName, OURS } from "./names.ts";

/** What a user deployed. */
export interface Content {
  metadata: Meta;
  spec: Spec;
}

const changeNote = z.object({ time: z.iso.datetime(), actor: z.string(), reason: z.string() });
export type ChangeNote = z.infer<typeof changeNote>;

type Keys = Pick<ObjectMeta, "labels" | "annotations">;

export class UnreadableApp extends Error {}

const DEFAULT_ORG = "flyte";

/** The app that a KService stores, or undefined if it is none of ours. */
export function storedId({ metadata }: KService): AppName | undefined {
  const [project, domain, name, extra] = metadata.annotations?.[FLYTE.id]?.split("/") ?? [];
  if (metadata.labels?.[FLYTE.managed] !== "true" || !project || !domain || !name || extra) return undefined;
  const id = { project, domain, name };
  return kserviceName(id) === metadata.name ? id : undefined;
}

/** Different ids can share a KService name, so the name alone proves nothing. */
export function stores(service: KService, id: AppName): boolean {
  const stored = storedId(service);
  return stored !== undefined && appKey(stored) === appKey(id);
}

export function isStopped({ labels }: Keys): boolean {
  return labels?.[FLYTE.stopped] === "true";
}

export function storedRevision({ annotations }: Keys): bigint {
  const revision = annotations?.[OURS.revision] ?? "";
  return /^[1-9]\d{0,14}$/.test(revision) ? BigInt(revision) : 1n;
}

export function readContent(id: AppName, keys: Keys): Content {
  const annotations = keys.annotations ?? {};
  const decode = <D extends typeof SpecSchema | typeof MetaSchema>(schema: D, key: string) => {
    try {
      return fromBinary(schema, base64Decode(annotations[key] ?? ""), DECODE_OPTIONS);
    } catch (error) {
      throw new UnreadableApp(`its annotation ${key} is damaged: ${messageOf(error)}`);
    }
  };
  if (!annotations[FLYTE.spec]) throw new UnreadableApp(`it lacks the annotation ${FLYTE.spec}`);
  const spec = decode(SpecSchema, FLYTE.spec);
  const metadata = decode(MetaSchema, OURS.metadata);
  const { project, domain, name } = id;
  metadata.id = create(IdentifierSchema, { org: annotations[FLYTE.org] || DEFAULT_ORG, project, domain, name });
  metadata.revision = storedRevision(keys);
  if (isStopped(keys)) spec.desiredState = Spec_DesiredState.STOPPED;
  else if (spec.desiredState === Spec_DesiredState.STOPPED) spec.desiredState = Spec_DesiredState.ACTIVE;
  return { metadata, spec };
}

export function tryReadContent(id: AppName, keys: Keys): Content | undefined {
  try {
    return readContent(id, keys);
  } catch (error) {
    if (error instanceof UnreadableApp) return undefined;
    throw error;
  }
}

export function readChangeNote({ annotations }: Keys): ChangeNote | undefined {
  try {
    return changeNote.parse(JSON.parse(annotations?.[OURS.change] ?? ""));
  } catch {
    // Apps that Flyte's Go service wrote have none.
    return undefined;
  }
}

export function sameContent(a: Content, b: Content): boolean {
  return specHash(a.spec) === specHash(b.spec) && encodeDescription(a.metadata) === encodeDescription(b.metadata);
}

export function identityLabels(id: AppName): StringMap {
  return { [FLYTE.managed]: "true", [FLYTE.project]: id.project, [FLYTE.domain]: id.domain, [FLYTE.name]: id.name };
}

export function specAnnotations(spec: Spec): StringMap {
  return { [FLYTE.spec]: base64Encode(toBinary(SpecSchema, spec)), [FLYTE.specSha]: specHash(spec) };
}

/** A new version's annotations, as a merge patch: null removes a key. */
export function versionAnnotations(id: AppName, { metadata, spec }: Content, revision: bigint, note: ChangeNote) {
  return {
    ...specAnnotations(spec),
    [FLYTE.id]: appKey(id),
    [FLYTE.org]: metadata.id?.org ?? "",
    [OURS.metadata]: encodeDescription(metadata) || null,
    [OURS.revision]: String(revision),
    [OURS.change]: JSON.stringify(note),
  };
}

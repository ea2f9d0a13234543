import type { KService } from "@flyte-apps/kube";
import { z } from "zod";
import { readJson } from "../model/stored/annotations.ts";
import { audienceByLabels } from "../model/stored/exposure.ts";
import { type KeyPatch, patched } from "../model/stored/key-patch.ts";
import { FLYTE_APPS_KEYS, FLYTE_KEYS } from "../model/stored/names.ts";
import { isPlain, policySchema } from "../model/stored/rollout-policy.ts";
import { type Abort, type RolloutState, rolloutKeys } from "../model/stored/rollout-state.ts";
import { isStopped } from "../model/stored/stored-app.ts";

/** A rollout as format 1 stores it: one record for all phases. */
const recordSchema = z.object({
  phase: z.enum(["clearing", "starting", "preview", "canary", "finishing", "aborting", "restoring", "aborted"]),
  policy: policySchema,
  uid: z.string(),
  specSha: z.string(),
  startedAt: z.int(),
  old: z
    .object({ version: z.int(), revision: z.string().optional(), digests: z.array(z.string()).optional() })
    .optional(),
  ending: z.string().optional(),
  revision: z.string().optional(),
  step: z.int().optional(),
  since: z.int().optional(),
  cause: z.string().optional(),
  substate: z.custom<Abort["substate"]>().optional(),
  abortedAt: z.int().optional(),
});

const pinSchema = z.object({ specSha: z.string() });

/** The KService with its rollout in today's form. The next move stores that. */
export function withRolloutMigrated(service: KService): KService {
  const { metadata } = service;
  const record = readJson(metadata, FLYTE_APPS_KEYS.rollout, recordSchema);
  const pin = readJson(metadata, FLYTE_APPS_KEYS.digests, pinSchema);
  if (!record && !pin) return service;
  // Format 1 tells by the spec's hash that Flyte's Go service has written the app since, which voids both.
  const isVoid = ({ specSha }: { specSha: string }) => specSha !== metadata.annotations?.[FLYTE_KEYS.specSha];
  const keys: KeyPatch = {
    ...(record && rolloutKeys(isVoid(record) || isStopped(metadata) ? { phase: "none" } : stateFrom(record, service))),
    ...(pin && isVoid(pin) && { [FLYTE_APPS_KEYS.digests]: null }),
  };
  return { ...service, metadata: { ...metadata, annotations: patched(metadata.annotations, keys) } };
}

function stateFrom(record: z.infer<typeof recordSchema>, service: KService): RolloutState {
  const { policy, uid, startedAt, old, ending, revision = "", step = 0, since, cause = "", substate } = record;
  const serving = { version: 0, ...old, revision: old?.revision ?? ending, audience: audienceByLabels(service) };
  const rollout = { policy, serving, startedAt, uid, owed: isPlain(policy) ? undefined : policy };
  const abort = { cause, substate, at: record.abortedAt ?? startedAt, revision: record.revision, step, since };
  const stamp = service.spec?.template.metadata?.annotations?.[FLYTE_APPS_KEYS.rolledOutAt];
  switch (record.phase) {
    case "clearing":
      return { ...rollout, phase: "clearing" };
    case "starting":
      return { ...rollout, phase: old?.revision ? "starting" : "replacing", stamp };
    case "preview":
      return { ...rollout, phase: "held", revision, since };
    case "canary":
      // Its step begins again, since the gate needs a host for each version before it can count their requests.
      return { ...rollout, phase: "growing", revision, step, share: 0, replicas: 1, since: startedAt };
    case "finishing":
      return { ...rollout, owed: undefined, phase: "finishing", revision };
    case "aborting":
      return old?.revision ? { ...rollout, phase: "aborting", abort } : { ...rollout, phase: "clearing", abort };
    case "restoring":
      return { ...rollout, phase: "restoring", stamp, abort };
    case "aborted":
      if (old) return { ...rollout, phase: "aborted", abort };
      return { ...rollout, phase: "restoring", abort, refusal: "it was given up" };
  }
}

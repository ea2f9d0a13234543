import { FLOOR_MARK, KNATIVE, type Revision } from "@flyte-apps/kube";
import { z } from "zod";
import { readJson } from "../model/stored/annotations.ts";
import type { KeyPatch } from "../model/stored/key-patch.ts";
import { floorOf } from "../model/stored/rollout-layout.ts";
import { stateOf } from "../model/stored/rollout-state.ts";
import type { Outcome, Step } from "./step.ts";

/** The autoscaler averages the load over up to a minute. Until then it would shrink a version that just got traffic. */
const LINGER_MS = 60_000;

/** `own` is the minimum that the Revision was made with. `until` is set once no rollout asks for a higher one. */
const markSchema = z.object({ own: z.string().nullable(), until: z.number().optional() });

/** Raises a candidate's minimum to what its rollout needs, and afterwards gives every Revision its own back. */
export const keepFloor: Step = ({ service, revisions }, { now }) => {
  const floor = floorOf(stateOf(service));
  const outcomes = revisions.flatMap(
    (revision) => adjust(revision, revision.metadata.name === floor?.revision ? floor.replicas : undefined, now) ?? [],
  );
  return outcomes.find(({ write }) => write) ?? outcomes[0];
};

function adjust({ metadata }: Revision, replicas: number | undefined, now: number): Outcome | undefined {
  const { name, resourceVersion, annotations = {} } = metadata;
  const patched = (keys: KeyPatch): Outcome => ({
    write: { resource: "revisions", name, patch: { metadata: { resourceVersion, annotations: keys } } },
  });
  const mark = readJson(metadata, FLOOR_MARK, markSchema);
  const minimum = annotations[KNATIVE.minScale];
  if (replicas !== undefined) {
    const wanted = Math.min(replicas, Number(annotations[KNATIVE.maxScale]) || replicas);
    if (wanted <= Number(minimum ?? 0)) return undefined;
    const own = mark ? mark.own : (minimum ?? null);
    return patched({ [KNATIVE.minScale]: String(wanted), [FLOOR_MARK]: JSON.stringify({ own }) });
  }
  if (!mark) return undefined;
  if (!mark.until) return patched({ [FLOOR_MARK]: JSON.stringify({ ...mark, until: now + LINGER_MS }) });
  return now < mark.until ? { lookAgainAt: mark.until } : patched({ [KNATIVE.minScale]: mark.own, [FLOOR_MARK]: null });
}

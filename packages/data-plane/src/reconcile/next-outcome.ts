import { storedId } from "../model/stored/stored-app.ts";
import { closePublicRoute, giveUpOnPublicRoute, open } from "./exposure.ts";
import { keepFloor } from "./floor.ts";
import { pinTraffic, unpinTraffic } from "./gradual-rollout.ts";
import { applyTemplate, moveRollout } from "./rollout.ts";
import type { Outcome, Step } from "./step.ts";
import { sweep } from "./sweep.ts";

/**
 * Those that take something away come before those that give. The URL opens before the rollout moves, as clients call it
 * as soon as they hear of a hold or an abort.
 */
const STEPS: Step[] = [
  closePublicRoute,
  sweep,
  pinTraffic,
  unpinTraffic,
  open,
  moveRollout,
  applyTemplate,
  giveUpOnPublicRoute,
  keepFloor,
];

/** The first write that a step wants, with all that the steps before it wait for. */
export const nextOutcome: Step = (workload, context) => {
  if (!storedId(workload.service)) return undefined;
  let merged: Outcome | undefined;
  for (const step of STEPS) {
    const outcome = step(workload, context);
    if (!outcome) continue;
    const times = [merged?.lookAgainAt, outcome.lookAgainAt].filter((time) => time !== undefined);
    merged = {
      ...outcome,
      ask: merged?.ask ?? outcome.ask,
      lookAgainAt: times.length > 0 ? Math.min(...times) : undefined,
    };
    if (outcome.write) break;
  }
  return merged;
};

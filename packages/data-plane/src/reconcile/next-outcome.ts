import { storedId } from "../model/stored/stored-app.ts";
import { closePublicRoute, giveUpOnPublicRoute, open } from "./exposure.ts";
import { pinTraffic, unpinTraffic } from "./gradual-rollout.ts";
import { dropOvertakenRollout, moveRollout } from "./rollout.ts";
import type { Step } from "./step.ts";
import { hardenStop, sweep } from "./stop.ts";

/** Those that take something away come before those that give. */
const STEPS: Step[] = [
  closePublicRoute,
  sweep,
  hardenStop,
  pinTraffic,
  unpinTraffic,
  dropOvertakenRollout,
  moveRollout,
  open,
  giveUpOnPublicRoute,
];

/** The first step that has something to do or to wait for decides. */
export const nextOutcome: Step = (workload, context) => {
  if (!storedId(workload.service)) return undefined;
  return STEPS.values()
    .map((step) => step(workload, context))
    .find(Boolean);
};

import { lifeScenarios } from "./life.ts";
import { logScenarios } from "./logs.ts";
import { readScenarios } from "./reads.ts";
import { type Target, testsAgainst } from "./session.ts";
import { writeScenarios } from "./writes.ts";

/** What every installation must do, seen through its public API. The target is asked for when a test starts. */
export function conformanceSuite(target: () => Target): void {
  const scenario = testsAgainst(target);
  for (const add of [lifeScenarios, writeScenarios, readScenarios, logScenarios]) add(scenario);
}

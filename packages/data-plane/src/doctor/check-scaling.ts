import { type Finding, type Installation, patchCommand } from "./check.ts";
import { judgeKnativeSettings, type KnativeSettings } from "./knative-settings.ts";

/** The settings that change how apps roll out and scale down. No dry run shows them. */
export function checkScaling(installation: Installation): Promise<Finding[]> {
  return judgeKnativeSettings(installation, "scaling", async (read) => [
    judgeRollout(installation, await read("config-network")),
    judgeScaleToZero(installation, await read("config-autoscaler")),
  ]);
}

function judgeRollout(installation: Installation, network: KnativeSettings): Finding {
  const subject = "rollout duration";
  const seconds = Number(network["rollout-duration"] ?? network.rolloutDuration ?? 0);
  if (!(seconds > 0)) return { level: "ok", subject, message: "traffic moves to a new version at once" };
  return {
    level: "warn",
    subject,
    message: `it is ${seconds}s, so an app's older version can go on answering for that long after an update`,
    fix: patchCommand(installation, "config-network", { "rollout-duration": "0" }),
  };
}

function judgeScaleToZero(installation: Installation, autoscaler: KnativeSettings): Finding {
  const subject = "scale to zero";
  if (!/^(false|f|0)$/i.test(autoscaler["enable-scale-to-zero"] ?? "")) return { level: "ok", subject, message: "on" };
  return {
    level: "warn",
    subject,
    message: "it is off, so an idle app keeps a replica, and a stopped app keeps a Pending pod that never runs",
    fix: patchCommand(installation, "config-autoscaler", { "enable-scale-to-zero": "true" }),
  };
}

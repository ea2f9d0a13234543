import type { JsonObject } from "@bufbuild/protobuf";
import { withCanaryLabels } from "@flyte-apps/client";
import type { PlanResponse } from "@flyte-apps/shared/api";
import { toYaml } from "@flyte-apps/shared/app-document";
import { useState } from "preact/hooks";
import { RevealButton } from "../ui/button.tsx";
import { Changes } from "../ui/changes.tsx";
import { Notice } from "../ui/notices.tsx";
import { YamlView } from "../ui/yaml-view.tsx";
import { CANARY_LABELS } from "./canary-labels.ts";

export function PlannedChanges({ plan, withManifest }: { plan: PlanResponse; withManifest?: boolean }) {
  const [showEnv, setShowEnv] = useState(false);
  const { changes, omittedChanges, refusal, kservice, steps, warnings } = plan;
  const count = changes.length + omittedChanges;
  if (refusal)
    return (
      <Notice tone="bad" title="This would be refused">
        {withCanaryLabels(refusal.message, CANARY_LABELS)}
      </Notice>
    );
  return (
    <>
      {warnings.length > 0 && <Notice tone="warn">{warnings.join("\n")}</Notice>}
      {steps.length > 0 && (
        <ol class="steps" aria-label="Rollout steps">
          {steps.map((step) => (
            <li key={step}>{step}</li>
          ))}
        </ol>
      )}
      <div class="row">
        <h3 class="grow">{count === 1 ? "1 change" : `${count || "No"} changes`}</h3>
        <RevealButton shown={showEnv} onChange={setShowEnv} />
      </div>
      {count > 0 && <Changes changes={changes} omitted={omittedChanges} showEnv={showEnv} />}
      {withManifest && kservice && (
        <details>
          <summary>Knative Service</summary>
          <YamlView text={toYaml(showEnv ? kservice : withoutStoredSpec(kservice))} showEnv={showEnv} />
        </details>
      )}
    </>
  );
}

/** This annotation is the whole spec in base64, env values included. */
function withoutStoredSpec(kservice: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(kservice, (key, value) => (key === "flyte.org/spec" ? "<hidden>" : value)));
}

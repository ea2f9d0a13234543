import { create } from "@bufbuild/protobuf";
import { type CanarySetting, type CanaryText, describePolicy, parseCanary } from "@flyte-apps/client";
import { type AppName, type RolloutPolicy, RolloutPolicySchema } from "@flyte-apps/shared/api";
import { useId } from "preact/hooks";
import { api } from "../data/api.ts";
import { useRead } from "../data/use-task.ts";
import { Field } from "../ui/field.tsx";
import { Card } from "../ui/layout.tsx";
import { CANARY_LABELS } from "./canary-labels.ts";

interface Kind {
  label: string;
  hint?: string;
  hold?: boolean;
  hasCanary?: boolean;
  replace?: boolean;
}

const HOLD_HINT = "It starts with no traffic, at a URL of its own, until you promote or abort it.";
const INHERITS_HINT = "The newest version has not passed its trial, so a change of code gets that trial too.";
const KINDS = {
  policy: { label: "As the app's policy says" },
  atOnce: { label: "At once", hint: "It gets all the traffic once it is ready." },
  preview: { label: "Preview", hint: HOLD_HINT, hold: true },
  canary: { label: "Canary", hint: "Traffic moves in steps, and goes back if it does worse.", hasCanary: true },
  previewAndCanary: { label: "Preview, then canary", hint: HOLD_HINT, hold: true, hasCanary: true },
  replace: {
    label: "Replace",
    hint: "The old replicas end first, so the app does not answer for a while.",
    replace: true,
  },
} satisfies Record<string, Kind>;

/** How one deploy rolls out, as the form holds it. */
export interface Strategy {
  kind: keyof typeof KINDS;
  canary: CanaryText;
}

export const DEFAULT_STRATEGY: Strategy = { kind: "policy", canary: { steps: "10, 50" } };

/** Undefined leaves it to the app's policy. Throws if a field cannot be read. */
export function policyOf({ kind, canary }: Strategy): RolloutPolicy | undefined {
  if (kind === "policy") return undefined;
  const { hold, replace, hasCanary }: Kind = KINDS[kind];
  return create(RolloutPolicySchema, {
    hold,
    replace,
    canary: hasCanary ? parseCanary(canary, CANARY_LABELS) : undefined,
  });
}

interface Props {
  id: AppName;
  strategy: Strategy;
  onChange: (strategy: Strategy) => void;
}

export function StrategyCard({ id, strategy, onChange }: Props) {
  const selectId = useId();
  const { value: kept } = useRead((signal) => api.admin.getRollout({ appId: id }, { signal }), []);
  const keptHint = kept?.policy ? `${describePolicy(kept.policy).join(". ")}.` : `It has none. ${KINDS.atOnce.hint}`;
  const unpassed = kept?.rollout?.policy?.hold || kept?.rollout?.policy?.canary ? ` ${INHERITS_HINT}` : "";
  const { hint = kept && keptHint + unpassed, hasCanary }: Kind = KINDS[strategy.kind];
  const bind = (setting: CanarySetting) => ({
    label: CANARY_LABELS[setting],
    value: strategy.canary[setting] ?? "",
    onChange: (value: string) =>
      onChange({ ...strategy, canary: { ...strategy.canary, [setting]: value || undefined } }),
  });
  return (
    <Card title="Rollout">
      <div class="fields">
        <div class="field">
          <label for={selectId}>Strategy</label>
          <select
            id={selectId}
            aria-describedby={`${selectId}-hint`}
            value={strategy.kind}
            onChange={(event) => onChange({ ...strategy, kind: event.currentTarget.value as Strategy["kind"] })}
          >
            {Object.entries(KINDS).map(([kind, { label }]) => (
              <option key={kind} value={kind}>
                {label}
              </option>
            ))}
          </select>
          <small id={`${selectId}-hint`}>{hint}</small>
        </div>
      </div>
      {hasCanary && (
        <>
          <div class="fields">
            <Field required hint="Percentages of the traffic." {...bind("steps")} />
            <Field placeholder="2m" hint="At least this long." {...bind("stepTime")} />
            <Field placeholder="20" hint="At least this many." {...bind("minRequests")} />
          </div>
          <div class="fields">
            <Field
              placeholder="5"
              hint="Percentage points above the old version's share."
              {...bind("maxErrorPercent")}
            />
            <Field placeholder="2" hint="Times the old version's latency." {...bind("maxLatencyRatio")} />
          </div>
        </>
      )}
    </Card>
  );
}

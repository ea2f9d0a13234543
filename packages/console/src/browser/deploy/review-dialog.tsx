import { PlanResponse_Action as Action, type App, appKey, type PlanResponse } from "@flyte-apps/shared/api";
import { useState } from "preact/hooks";
import { apps } from "../data/api.ts";
import { idOf } from "../data/app-facts.ts";
import { appHref, go } from "../data/route.ts";
import { Dialog } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { Notice, toast } from "../ui/notices.tsx";
import { PlannedChanges } from "./planned-changes.tsx";

const EFFECTS: Record<Action, string> = {
  [Action.UNSPECIFIED]: "",
  [Action.NONE]: "The app is already as described.",
  [Action.CREATE]: "This creates the app.",
  [Action.UPDATE]: "This updates the app.",
  [Action.START]: "This starts the app, which is stopped now.",
  [Action.STOP]: "This stops the app.",
};

export interface Review {
  app: App;
  plan: PlanResponse;
}

interface Props extends Review {
  /** The revision that an edit began from. */
  basedOn: bigint | undefined;
  onClose: () => void;
}

export function ReviewDialog({ app, plan, basedOn, onClose }: Props) {
  const [reason, setReason] = useState("");
  const id = idOf(app);
  const possible = !plan.refusal && plan.action !== Action.NONE;
  const replaces = possible && basedOn === undefined && plan.action !== Action.CREATE;
  const rollout =
    plan.action === Action.CREATE || plan.action === Action.START ? "Replicas start." : "Its replicas are replaced.";

  async function update() {
    // The server checks the revision too, but for a stopped app it drops an outdated spec without a word.
    const latest = (await apps.get({ identifier: { case: "appId", value: id } })).app?.metadata?.revision;
    if (latest !== basedOn)
      throw new Error(`Someone deployed version ${latest} while you were editing. Reload to edit that one.`);
    await apps.update({
      app: { ...app, metadata: app.metadata && { ...app.metadata, revision: basedOn ?? 0n } },
      reason,
    });
  }

  async function deploy() {
    await (basedOn === undefined ? apps.create({ app }) : update());
    toast(`Deploying ${id.name}`);
    go(appHref(id));
  }

  return (
    <Dialog
      title={`Deploy ${appKey(id)}?`}
      verb="Deploy"
      look="wide"
      destroys={replaces}
      blocked={!possible}
      onConfirm={deploy}
      onClose={onClose}
    >
      {replaces && <Notice tone="warn">An app of this name exists. Deploying replaces its whole spec.</Notice>}
      {!plan.refusal && (
        <p>
          {EFFECTS[plan.action]} {plan.action !== Action.STOP && (plan.rollsPods ? rollout : "No replica is touched.")}
        </p>
      )}
      <PlannedChanges plan={plan} withManifest />
      {possible && basedOn !== undefined && (
        <Field label="Reason" placeholder="Optional, kept in the history" value={reason} onChange={setReason} />
      )}
    </Dialog>
  );
}

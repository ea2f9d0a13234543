import { describeRollback, rollBackApp } from "@flyte-apps/client";
import type { AppName } from "@flyte-apps/shared/api";
import { useState } from "preact/hooks";
import { api } from "../data/api.ts";
import { useRead } from "../data/use-task.ts";
import { type PlanControls, PlanDialog, toastOutcome } from "../deploy/plan-dialog.tsx";
import { PlannedChanges } from "../deploy/planned-changes.tsx";
import { Loading, Problem } from "../ui/notices.tsx";

interface Target {
  id: AppName;
  /** Absent means the one before the current. */
  revision?: bigint;
}

export function RollbackDialog(props: Target & { onClose: () => void }) {
  const [reason, setReason] = useState("");
  const [reviews, setReviews] = useState(0);
  const reviewAgain = () => setReviews(reviews + 1);
  return <RollbackPlan key={reviews} {...props} reason={reason} onReason={setReason} onReviewAgain={reviewAgain} />;
}

function RollbackPlan({ id, revision, ...controls }: Target & PlanControls) {
  const { value: target, error } = useRead(async (signal) => {
    const { versions } = await api.admin.listVersions({ appId: id }, { signal });
    const version = revision ? versions.find((version) => version.revision === revision) : versions[1];
    if (!version) throw new Error("That version is not in the app's history.");
    return { revision: version.revision, plan: await api.admin.plan({ app: version.app }, { signal }) };
  }, []);

  async function rollBack() {
    if (!target) return;
    const options = { reason: controls.reason, precondition: target.plan.precondition };
    const outcome = await rollBackApp(api, id, target.revision, options);
    toastOutcome(describeRollback(id.name, target.revision, outcome), outcome);
  }

  return (
    <PlanDialog
      title={`Roll ${id.name} back${target ? ` to version ${target.revision}` : ""}?`}
      verb="Roll back"
      blocked={!target || Boolean(target.plan.refusal)}
      onConfirm={rollBack}
      {...controls}
    >
      <p>The earlier spec is deployed as a new version. A stopped app stays stopped.</p>
      {target ? (
        <PlannedChanges plan={target.plan} />
      ) : error ? (
        <Problem error={error} />
      ) : (
        <Loading what="the changes" />
      )}
    </PlanDialog>
  );
}

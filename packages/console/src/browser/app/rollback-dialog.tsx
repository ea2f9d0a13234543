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
  /** Absent means the newest earlier one that served. */
  revision?: bigint;
}

export function RollbackDialog(props: Target & { onClose: () => void }) {
  const [reason, setReason] = useState("");
  const [reviews, setReviews] = useState(0);
  const reviewAgain = () => setReviews(reviews + 1);
  return <RollbackPlan key={reviews} {...props} reason={reason} onReason={setReason} onReviewAgain={reviewAgain} />;
}

function RollbackPlan({ id, revision, ...controls }: Target & PlanControls) {
  const { value: plan, error } = useRead(
    (signal) => api.admin.plan({ rollback: { appId: id, revision } }, { signal }),
    [],
  );
  const target = revision ?? plan?.rollbackRevision;

  async function rollBack() {
    if (!plan || !target) return;
    const outcome = await rollBackApp(api, id, target, { reason: controls.reason, precondition: plan.precondition });
    toastOutcome(describeRollback(id.name, target, outcome), outcome);
  }

  return (
    <PlanDialog
      title={`Roll ${id.name} back${target ? ` to version ${target}` : ""}?`}
      verb="Roll back"
      destroys={Boolean(plan?.warnings.length)}
      blocked={!plan || Boolean(plan.refusal)}
      onConfirm={rollBack}
      {...controls}
    >
      <p>The earlier spec is deployed as a new version, on the image that it ran. A stopped app stays stopped.</p>
      {plan ? <PlannedChanges plan={plan} /> : error ? <Problem error={error} /> : <Loading what="the changes" />}
    </PlanDialog>
  );
}

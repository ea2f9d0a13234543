import { AppChangedError, isStopped, type Outcome } from "@flyte-apps/client";
import { useState } from "preact/hooks";
import { toast } from "../data/toast.ts";
import { Button } from "../ui/button.tsx";
import { Dialog, type DialogProps } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { Notice } from "../ui/notices.tsx";

/** The reason is the caller's state, so that it outlives a second review. */
export interface PlanControls {
  reason: string;
  onReason: (reason: string) => void;
  onReviewAgain: () => void;
  onClose: () => void;
}

/** Confirms a plan. If the app has changed since, `onConfirm` throws, and the plan can only be made again. */
export function PlanDialog({ reason, onReason, onReviewAgain, children, ...dialog }: DialogProps & PlanControls) {
  const [isOutdated, setOutdated] = useState(false);
  const confirm = () =>
    dialog.onConfirm().catch((error) => {
      setOutdated(error instanceof AppChangedError);
      throw error;
    });
  return (
    <Dialog {...dialog} look="wide" blocked={dialog.blocked || isOutdated} hidesError={isOutdated} onConfirm={confirm}>
      {children}
      {!dialog.blocked && (
        <Field label="Reason" placeholder="Optional, kept in the history" value={reason} onChange={onReason} />
      )}
      {isOutdated && (
        <Notice
          tone="warn"
          title="The app has changed since this plan was made"
          actions={<Button onClick={onReviewAgain}>Review again</Button>}
        >
          So this plan was not applied.
        </Notice>
      )}
    </Dialog>
  );
}

/** Tells what a deploy or a rollback did. */
export function toastOutcome(news: string, { app }: Outcome): void {
  toast(isStopped(app) ? `${news} It is stopped.` : news);
}

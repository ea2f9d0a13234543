import { canAbort, canPromote } from "@flyte-apps/client";
import { type AppName, Rollout_Phase as Phase, type Rollout } from "@flyte-apps/shared/api";
import { useState } from "preact/hooks";
import { api } from "../data/api.ts";
import { toast } from "../data/toast.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Checkbox, Field } from "../ui/field.tsx";

interface Props {
  id: AppName;
  rollout: Rollout;
}
type DialogProps = Props & { onClose: () => void };

export function RolloutActions({ id, rollout }: Props) {
  // A dialog keeps the rollout that it was opened on, so it cannot act on one that someone starts meanwhile.
  const [asking, ask] = useState<{ verb: "promote" | "abort"; about: Rollout }>();
  const close = () => ask(undefined);
  return (
    <>
      {canAbort(rollout) && (
        <Button icon="undo" look="small wary" onClick={() => ask({ verb: "abort", about: rollout })}>
          Abort
        </Button>
      )}
      {canPromote(rollout) && (
        <Button icon="start" look="small primary" onClick={() => ask({ verb: "promote", about: rollout })}>
          Promote
        </Button>
      )}
      {asking?.verb === "promote" && (
        <PromoteDialog
          id={id}
          rollout={asking.about}
          isOutdated={asking.about.phase !== rollout.phase}
          onClose={close}
        />
      )}
      {asking?.verb === "abort" && <AbortDialog id={id} rollout={asking.about} onClose={close} />}
    </>
  );
}

/** A second promote skips the canary that the first began, so the phase must still be the one that was described. */
function PromoteDialog({ id, rollout, isOutdated, onClose }: DialogProps & { isOutdated: boolean }) {
  const [skipCanary, setSkipCanary] = useState(false);
  const revision = rollout.newVersion?.revision;
  const firstStep = rollout.phase === Phase.PREVIEW ? rollout.policy?.canary?.steps[0] : undefined;
  const promote = () =>
    api.admin.promote({ appId: id, revision, skipCanary }).then(() => toast(`Promoting version ${revision}.`));
  return (
    <Dialog
      title={`Promote version ${revision}?`}
      verb="Promote"
      blocked={isOutdated}
      onConfirm={promote}
      onClose={onClose}
    >
      <p>
        {firstStep && !skipCanary
          ? `Its canary begins, at ${firstStep}% of the traffic.`
          : "It gets all the traffic now."}{" "}
        {rollout.phase === Phase.CANARY && "The rest of its canary is skipped, and its figures are not judged."}
      </p>
      {firstStep && <Checkbox label="Skip the canary" checked={skipCanary} onChange={setSkipCanary} />}
      {isOutdated && <p class="muted">The rollout has moved on since you asked.</p>}
    </Dialog>
  );
}

function AbortDialog({ id, rollout, onClose }: DialogProps) {
  const [reason, setReason] = useState("");
  const revision = rollout.newVersion?.revision;
  const abort = () =>
    api.admin.abort({ appId: id, revision, reason }).then(() => toast(`Aborting version ${revision}.`));
  return (
    <Dialog title={`Abort version ${revision}?`} verb="Abort" destroys onConfirm={abort} onClose={onClose}>
      <p>
        Its replicas end{rollout.oldVersion && ", and the old version gets all the traffic"}. The app shows as failed
        until its next deploy, rollback or restart.
      </p>
      <Field label="Reason" placeholder="Optional, kept in the history" value={reason} onChange={setReason} />
    </Dialog>
  );
}

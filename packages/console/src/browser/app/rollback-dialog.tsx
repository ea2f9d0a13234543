import type { AppName } from "@flyte-apps/shared/api";
import { useState } from "preact/hooks";
import { admin } from "../data/api.ts";
import { useRead } from "../data/use-task.ts";
import { PlannedChanges } from "../deploy/planned-changes.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Field } from "../ui/field.tsx";
import { Loading, Problem, toast } from "../ui/notices.tsx";

interface Props {
  id: AppName;
  /** Absent means the one before the current. */
  revision?: bigint;
  onClose: () => void;
}

export function RollbackDialog({ id, revision, onClose }: Props) {
  const [reason, setReason] = useState("");
  const { value: target, error } = useRead(async (signal) => {
    const { versions } = await admin.listVersions({ appId: id }, { signal });
    const version = revision ? versions.find((version) => version.revision === revision) : versions[1];
    if (!version) throw new Error("That version is not in the app's history.");
    return { revision: version.revision, plan: await admin.plan({ app: version.app }, { signal }) };
  }, []);

  async function rollBack() {
    await admin.rollback({ appId: id, revision: target?.revision, reason });
    toast(`Rolled ${id.name} back to version ${target?.revision}`);
  }

  return (
    <Dialog
      title={`Roll ${id.name} back${target ? ` to version ${target.revision}` : ""}?`}
      verb="Roll back"
      look="wide"
      blocked={!target || Boolean(target.plan.refusal)}
      onConfirm={rollBack}
      onClose={onClose}
    >
      <p>The earlier spec is deployed as a new version. A stopped app stays stopped.</p>
      {target ? (
        <PlannedChanges plan={target.plan} />
      ) : error ? (
        <Problem error={error} />
      ) : (
        <Loading what="the changes" />
      )}
      <Field label="Reason" placeholder="Optional, kept in the history" value={reason} onChange={setReason} />
    </Dialog>
  );
}

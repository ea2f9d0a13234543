import type { Replica, ReplicaIdentifier } from "@flyte-apps/shared/api";
import { useState } from "preact/hooks";
import { api } from "../data/api.ts";
import { toast } from "../data/toast.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Card } from "../ui/layout.tsx";
import { Loading, Problem } from "../ui/notices.tsx";
import { Badge } from "../ui/values.tsx";

interface Props {
  replicas: Replica[] | undefined;
  error: unknown;
  mayDelete: boolean;
}

export function Replicas({ replicas, error, mayDelete }: Props) {
  const [doomed, setDoomed] = useState<ReplicaIdentifier>();
  const remove = () => api.admin.deleteReplica({ replicaId: doomed }).then(() => toast("Deleted the replica."));
  return (
    <Card title="Replicas">
      {!replicas && (error ? <Problem error={error} /> : <Loading what="replicas" />)}
      {replicas?.length === 0 && <p class="muted padded">No replica is running.</p>}
      <ul class="replicas">
        {replicas?.map(({ metadata, status }) => (
          <li key={metadata?.id?.name}>
            <Badge state={status?.deploymentStatus ?? ""} />
            <div>
              <code>{metadata?.id?.name}</code>
              <small title={status?.reason}>{status?.reason}</small>
            </div>
            {mayDelete && (
              <Button
                icon="trash"
                look="quiet"
                aria-label={`Delete replica ${metadata?.id?.name}`}
                onClick={() => setDoomed(metadata?.id)}
              />
            )}
          </li>
        ))}
      </ul>
      {doomed && (
        <Dialog
          title="Delete this replica?"
          verb="Delete replica"
          destroys
          onConfirm={remove}
          onClose={() => setDoomed(undefined)}
        >
          <p>
            <code>{doomed.name}</code> is killed at once, and the requests it is serving fail. A new replica takes its
            place.
          </p>
        </Dialog>
      )}
    </Card>
  );
}

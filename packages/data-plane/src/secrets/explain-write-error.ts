import { Code, ConnectError } from "@connectrpc/connect";
import { ClusterError } from "@flyte-apps/kube";
import { explainClusterError } from "../model/explain-cluster-error.ts";

/** A webhook's refusal can quote the Secret, so only refusals that come before any webhook keep their words. */
export function explainWriteError(error: unknown): Error {
  if (!(error instanceof ClusterError)) return explainClusterError(error);
  const precedesWebhooks =
    [0, 401, 404, 429].includes(error.status) || /^secrets ("[\w.-]+" )?is forbidden: User /.test(error.message);
  if (precedesWebhooks) return explainClusterError(error);
  const code = error.status >= 500 ? Code.Unavailable : Code.FailedPrecondition;
  return new ConnectError(
    `the cluster did not store the Secret (status ${error.status}); check its quotas, policies and storage`,
    code,
  );
}

import { randomBytes } from "node:crypto";
import type { Transport } from "@connectrpc/connect";
import { dialInProcess, startControlPlane } from "@flyte-apps/control-plane";
import { type Cluster, startDataPlane } from "@flyte-apps/data-plane";
import type { Plane, Runtime } from "@flyte-apps/shared";

interface BothPlanes {
  planes: Plane[];
  /** Reaches the data plane from within the process, with no token. */
  direct: Transport;
}

/** Both planes for one port. Nobody else learns their token, so /internal is no way around the control plane. */
export function startBothPlanes(runtime: Runtime, cluster: Cluster): BothPlanes {
  const token = randomBytes(32).toString("base64url");
  const dataPlane = startDataPlane(runtime, cluster, token);
  const controlPlane = startControlPlane(runtime, dialInProcess(dataPlane.transport), token);
  return { planes: [controlPlane, dataPlane], direct: dataPlane.transport };
}

import { create } from "@bufbuild/protobuf";
import { type Timestamp, timestampFromMs } from "@bufbuild/protobuf/wkt";
import { CLUSTER_LOCAL, KNATIVE } from "@flyte-apps/kube";
import { type App, AppSchema } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";
import { isPrivate } from "../stored/exposure.ts";
import { clusterUrl, FLYTE_APPS_KEYS, publicUrl } from "../stored/names.ts";
import { type Content, isStopped } from "../stored/stored-app.ts";
import { caveats } from "../translate/caveats.ts";
import { judge } from "./verdict.ts";
import { isFinished, isObserved, isServing, type Workload } from "./workload.ts";

/** The first of these times that is one. */
export function timestampOf(...times: (string | undefined)[]): Timestamp | undefined {
  const ms = times.map((time) => Date.parse(time ?? "")).find((parsed) => parsed > 0 && parsed < Date.UTC(9999));
  return ms === undefined ? undefined : timestampFromMs(ms);
}

/** The App as clients see it. A pure function of the objects, so every replica gives the same bytes. */
export function readApp({ metadata, spec }: Content, workload: Workload, settings: Settings): App {
  const { service, pods } = workload;
  const { name, creationTimestamp: created, annotations = {}, labels = {} } = service.metadata;
  const stopped = isStopped(service.metadata);
  const verdict = judge(workload);
  // A running app's label is the truth, even if the spec or a setting has since come to say otherwise.
  const hidden = stopped ? isPrivate(spec, settings) : labels[KNATIVE.visibility] === CLUSTER_LOCAL;
  const exposed = !stopped && !hidden && isPrivate(spec, settings);
  const warnings = exposed ? ["It should be private, but is public until it is restarted."] : [];
  const neverStarted = stopped && service.metadata.generation === 1;
  return create(AppSchema, {
    metadata,
    spec,
    status: {
      currentReplicas: pods.filter((pod) => (stopped ? !isFinished(pod) : isServing(pod))).length,
      ingress: { publicUrl: hidden ? "" : publicUrl(name, settings), vpcUrl: clusterUrl(name, settings) },
      createdAt: timestampOf(created),
      lastUpdatedAt: timestampOf(annotations[FLYTE_APPS_KEYS.updatedAt], created),
      lastStartedAt: neverStarted ? undefined : timestampOf(annotations[FLYTE_APPS_KEYS.startedAt], created),
      k8sMetadata: { namespace: settings.namespace },
      conditions: [
        {
          deploymentStatus: verdict.phase,
          substate: verdict.substate,
          message: [verdict.message, ...warnings, ...caveats(spec, settings)].join(" "),
          lastTransitionTime: timestampOf(verdict.time, created),
          revision: metadata.revision,
          deploymentId: isObserved(service) ? service.status?.latestCreatedRevisionName : undefined,
        },
      ],
    },
  });
}

import type { PodSpec } from "@flyte-apps/kube";
import { invalid, isRecord, MAX_POD_SPEC_DEPTH } from "@flyte-apps/shared";
import { z } from "zod";

export const POD_SPEC_FIELD = "spec.pod.pod_spec";

// Only what we read or extend is checked here. Kubernetes judges the rest.
const scalar = z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String);
const list = <T extends z.ZodType>(item: T) => z.array(item).optional();
const part = <T extends z.ZodRawShape>(shape: T) => z.looseObject(shape).partial();
const amounts = z.record(z.string(), scalar);

const container = part({
  name: z.string(),
  image: z.string(),
  command: list(scalar),
  args: list(scalar),
  env: list(z.looseObject({ name: z.string(), value: scalar.optional(), valueFrom: part({}).optional() })),
  ports: list(part({ containerPort: z.number(), name: z.string() })),
  resources: part({ requests: amounts, limits: amounts }),
  volumeMounts: list(z.looseObject({ name: z.string(), mountPath: z.string() })),
});

const nodeSelector = part({ nodeSelectorTerms: list(part({ matchExpressions: list(part({})) })) });

const podSpec = part({
  initContainers: list(container),
  volumes: list(z.looseObject({ name: z.string() })),
  serviceAccountName: z.string(),
  enableServiceLinks: z.boolean(),
  tolerations: list(part({})),
  affinity: part({ nodeAffinity: part({ requiredDuringSchedulingIgnoredDuringExecution: nodeSelector }) }),
}).extend({ containers: z.array(container).min(1, "must hold at least one container") });

/** A copy that is safe to read and change, with nulls dropped as Kubernetes drops them. */
export function parsePodSpec(struct: unknown): PodSpec {
  const result = podSpec.safeParse(withoutNulls(struct ?? {}, 1));
  const issue = result.error?.issues[0];
  if (issue) throw invalid(`${POD_SPEC_FIELD}.${z.core.toDotPath(issue.path)}`, issue.message);
  return result.data as PodSpec;
}

function withoutNulls(value: unknown, depth: number): unknown {
  if (typeof value === "number" && !Number.isFinite(value)) throw invalid(POD_SPEC_FIELD, `must not hold ${value}`);
  if (!isRecord(value) && !Array.isArray(value)) return value;
  if (depth > MAX_POD_SPEC_DEPTH) throw invalid(POD_SPEC_FIELD, `is nested deeper than ${MAX_POD_SPEC_DEPTH} levels`);
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item, depth + 1));
  const entries = Object.entries(value).filter(([, child]) => child !== null);
  return Object.fromEntries(entries.map(([key, child]) => [key, withoutNulls(child, depth + 1)]));
}

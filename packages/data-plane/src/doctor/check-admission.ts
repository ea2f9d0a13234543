import { randomUUID } from "node:crypto";
import { ClusterError, KNATIVE } from "@flyte-apps/kube";
import { type Finding, type Installation, patchCommand } from "./check.ts";

interface Template {
  metadata?: object;
  spec?: object;
}

interface Probe {
  subject: string;
  template: Template;
  /** What a refusal means for users. */
  consequence: string;
  level?: Finding["level"];
  fix: string;
}

const container = { image: "example.com/doctor:1" };
const anyNode = { nodeSelectorTerms: [{ matchExpressions: [{ key: "doctor", operator: "Exists" }] }] };

/** Flag, a pod spec that needs it, and who sends such a spec. */
const POD_FEATURES: [string, object, string][] = [
  [
    "affinity",
    { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: anyNode } } },
    "apps that name a GPU or TPU model",
  ],
  ["tolerations", { tolerations: [{ key: "doctor", operator: "Exists" }] }, "apps that name a GPU or TPU model"],
  [
    "volumes-emptydir",
    {
      volumes: [{ name: "shared", emptyDir: { medium: "Memory" } }],
      containers: [{ ...container, volumeMounts: [{ name: "shared", mountPath: "/dev/shm" }] }],
    },
    "apps with shared memory",
  ],
  ["nodeselector", { nodeSelector: { doctor: "true" } }, "pod specs with a node selector"],
  ["init-containers", { initContainers: [{ ...container, name: "init" }] }, "pod specs with init containers"],
];

/** Asks Knative's webhook with dry runs. Its ConfigMaps would not tell, as their defaults differ by version. */
export async function checkAdmission(installation: Installation): Promise<Finding[]> {
  const baseline = await refusalOf(installation, {});
  if (baseline) return [explainBaseline(installation, baseline)];
  const findings: Finding[] = [{ level: "ok", subject: "deploying", message: "a plain app is accepted" }];
  for (const { subject, template, consequence, level = "warn", fix } of probes(installation)) {
    const refusal = await refusalOf(installation, template);
    if (!refusal) findings.push({ level: "ok", subject, message: "accepted" });
    else if (refusal.status === 400) findings.push({ level, subject, message: consequence, fix });
    else findings.push({ level: "skip", subject, message: refusal.message });
  }
  return findings;
}

function probes(installation: Installation): Probe[] {
  const { defaultRequestTimeout, maxRequestTimeout } = installation.settings;
  const max = Math.ceil(maxRequestTimeout / 1000);
  const usual = Math.min(Math.ceil(defaultRequestTimeout / 1000), max);
  const raiseLimit = patchCommand(installation, "config-defaults", { "max-revision-timeout-seconds": String(max) });
  return [
    {
      subject: `default timeout of ${usual}s`,
      template: { spec: { timeoutSeconds: usual } },
      level: "fail",
      consequence: "it is over Knative's limit, so apps that set no timeout are refused",
      fix: raiseLimit,
    },
    {
      subject: `maximum timeout of ${max}s`,
      template: { spec: { timeoutSeconds: max } },
      consequence: "Knative's limit is lower, so apps that ask for long timeouts are refused rather than capped",
      fix: raiseLimit,
    },
    {
      subject: "zero initial scale",
      template: { metadata: { annotations: { [KNATIVE.initialScale]: "0" } } },
      consequence: "it is not allowed, so stopping an app runs one more pod for about a minute",
      fix: patchCommand(installation, "config-autoscaler", { "allow-zero-initial-scale": "true" }),
    },
    ...POD_FEATURES.map(([feature, spec, users]) => ({
      subject: `podspec-${feature}`,
      template: { spec },
      consequence: `it is off, so ${users} are refused`,
      fix: patchCommand(installation, "config-features", { [`kubernetes.podspec-${feature}`]: "enabled" }),
    })),
  ];
}

async function refusalOf({ cluster }: Installation, { metadata, spec }: Template): Promise<ClusterError | undefined> {
  const template = { metadata, spec: { containers: [container], ...spec } };
  try {
    const name = `doctor-${randomUUID()}`;
    await cluster.create("services", { metadata: { name }, spec: { template } }, { dryRun: true });
  } catch (error) {
    if (error instanceof ClusterError) return error;
    throw error;
  }
}

function explainBaseline({ cluster, knativeNamespace }: Installation, { status, message }: ClusterError): Finding {
  const subject = "deploying";
  if (status === 404) return { level: "fail", subject, message, fix: `kubectl create namespace ${cluster.namespace}` };
  if (status === 403 && message.includes("cannot create resource")) {
    const fix = `run doctor as a user who can create Knative Services in ${cluster.namespace}; it makes only dry runs`;
    return { level: "skip", subject, message: "cannot ask Knative what it accepts", fix };
  }
  const fix =
    status >= 500
      ? `see why the webhook is down: kubectl -n ${knativeNamespace} get pods`
      : "if that policy refuses your own apps too, change it";
  return { level: status >= 500 ? "fail" : "warn", subject, message: `a plain app is refused: ${message}`, fix };
}

import { KNATIVE, type PodSpec, type StringMap } from "@flyte-apps/kube";
import { flagsNamedBy, LIMIT_SIGNS } from "../model/knative-refusals.ts";
import { maxTimeoutSeconds } from "../model/translate/scaling.ts";
import { type Finding, type Installation, patchCommand } from "./check.ts";

export const IMAGE = "example.com/doctor:1";

/** A change to a plain app that Knative accepts only with some setting. */
export interface AdmissionProbe {
  subject: string;
  annotations?: StringMap;
  spec?: Partial<PodSpec>;
  /** Whether a refusal is for want of that setting, and not for some other cause. */
  isCauseOf(refusal: string): boolean;
  /** What such a refusal means for users. */
  consequence: string;
  level?: Finding["level"];
  fix: string;
}

const container = { name: "app", image: IMAGE };
const anyNode = { nodeSelectorTerms: [{ matchExpressions: [{ key: "doctor", operator: "Exists" }] }] };

function withVolume(source: object, readOnly = false): Partial<PodSpec> {
  return {
    volumes: [{ name: "data", ...source }],
    containers: [{ ...container, volumeMounts: [{ name: "data", mountPath: "/data", readOnly }] }],
  };
}

/** A feature flag, a pod spec that needs it, and who sends such a spec. */
const FEATURES: [string, Partial<PodSpec>, string][] = [
  [
    "kubernetes.podspec-affinity",
    { affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: anyNode } } },
    "apps that name a GPU or TPU model",
  ],
  [
    "kubernetes.podspec-tolerations",
    { tolerations: [{ key: "doctor", operator: "Exists" }] },
    "apps that name a GPU or TPU model",
  ],
  ["kubernetes.podspec-volumes-emptydir", withVolume({ emptyDir: { medium: "Memory" } }), "apps with shared memory"],
  [
    "kubernetes.podspec-persistent-volume-claim",
    withVolume({ persistentVolumeClaim: { claimName: "doctor", readOnly: true } }, true),
    "pod specs with a persistent volume claim",
  ],
  [
    "kubernetes.podspec-persistent-volume-write",
    withVolume({ persistentVolumeClaim: { claimName: "doctor" } }),
    "pod specs with a claim that is not read-only",
  ],
  ["kubernetes.podspec-nodeselector", { nodeSelector: { doctor: "true" } }, "pod specs with a node selector"],
  [
    "kubernetes.podspec-init-containers",
    { initContainers: [{ ...container, name: "init" }] },
    "pod specs with init containers",
  ],
  [
    "multi-container-probing",
    {
      containers: [
        { ...container, ports: [{ containerPort: 8080 }] },
        { ...container, name: "sidecar", readinessProbe: { tcpSocket: { port: 8081 } } },
      ],
    },
    "pod specs with a probe in a sidecar",
  ],
];

export function enableCommand(installation: Installation, flags: string[]): string {
  return patchCommand(installation, "config-features", Object.fromEntries(flags.map((flag) => [flag, "enabled"])));
}

export function admissionProbes(installation: Installation): AdmissionProbe[] {
  const { settings } = installation;
  const max = maxTimeoutSeconds(settings);
  const usual = Math.min(Math.ceil(settings.defaultRequestTimeout / 1000), max);
  const timeoutLimit = {
    isCauseOf: (refusal: string) => LIMIT_SIGNS.timeout.test(refusal),
    fix: patchCommand(installation, "config-defaults", { "max-revision-timeout-seconds": String(max) }),
  };
  return [
    {
      subject: `default timeout of ${usual}s`,
      spec: { timeoutSeconds: usual },
      level: "fail",
      consequence: "it is over Knative's limit, so apps that set no timeout are refused",
      ...timeoutLimit,
    },
    {
      subject: `maximum timeout of ${max}s`,
      spec: { timeoutSeconds: max },
      consequence: "Knative's limit is lower, so apps that ask for long timeouts are refused rather than capped",
      ...timeoutLimit,
    },
    {
      subject: "zero initial scale",
      annotations: { [KNATIVE.initialScale]: "0" },
      isCauseOf: (refusal) => LIMIT_SIGNS.zeroInitialScale.test(refusal),
      consequence: "it is not allowed, so a stop leaves a Pending pod, which never runs, for about half a minute",
      fix: patchCommand(installation, "config-autoscaler", { "allow-zero-initial-scale": "true" }),
    },
    ...FEATURES.map(([flag, spec, users]) => ({
      subject: flag.replace("kubernetes.", ""),
      spec,
      isCauseOf: (refusal: string) => flagsNamedBy(refusal).includes(flag),
      consequence: `it is off, so ${users} are refused`,
      fix: enableCommand(installation, [flag]),
    })),
  ];
}

import type { RevisionTemplate } from "@flyte-apps/kube";
import { isProvidedName } from "../stored/provided-secret.ts";
import { allContainers } from "./payload.ts";

export interface NamedObject {
  name: string;
  /** A pod starts without it. */
  optional: boolean;
}

/** What a pod looks for in its own namespace, and somebody other than us must put there. */
export interface NamedObjects {
  secrets: NamedObject[];
  configMaps: NamedObject[];
  volumeClaims: NamedObject[];
  serviceAccount: string | undefined;
}

interface Reference {
  name?: string;
  optional?: boolean;
}

/** The parts of a pod spec that name an object. Each has only one of these fields. */
interface Source {
  secretKeyRef?: Reference;
  secretRef?: Reference;
  secret?: Reference & { secretName?: string };
  configMapKeyRef?: Reference;
  configMapRef?: Reference;
  configMap?: Reference;
  persistentVolumeClaim?: { claimName: string };
  csi?: { nodePublishSecretRef?: Reference };
  projected?: { sources?: Source[] };
}

/** Leaves out stored secrets, the copies of the operator's pull secrets, and the bucket key. */
export function namedBy({ spec }: RevisionTemplate): NamedObjects {
  const volumes = (spec.volumes ?? []) as Source[];
  const sources = [
    ...allContainers(spec).flatMap(({ env = [], envFrom }) => [
      ...env.map(({ valueFrom = {} }): Source => valueFrom),
      ...((envFrom ?? []) as Source[]),
    ]),
    ...volumes.flatMap((volume) => volume.projected?.sources ?? [volume]),
  ];
  const secrets = sources.map(({ secretKeyRef, secretRef, csi, secret }) =>
    secret?.secretName
      ? { name: secret.secretName, optional: secret.optional }
      : (secret ?? secretKeyRef ?? secretRef ?? csi?.nodePublishSecretRef),
  );
  // The kubelet tries the pull without a pull secret that is missing.
  const pullSecrets = spec.imagePullSecrets?.map(({ name }) => ({ name, optional: true })) ?? [];
  return {
    secrets: distinct([...secrets, ...pullSecrets]).filter(({ name }) => !isProvidedName(name)),
    configMaps: distinct(sources.map((source) => source.configMapKeyRef ?? source.configMapRef ?? source.configMap)),
    volumeClaims: distinct(volumes.map(({ persistentVolumeClaim }) => ({ name: persistentVolumeClaim?.claimName }))),
    serviceAccount: spec.serviceAccountName,
  };
}

function distinct(references: (Reference | undefined)[]): NamedObject[] {
  const isOptional = new Map<string, boolean>();
  for (const { name, optional = false } of references.filter((reference) => reference !== undefined))
    if (name) isOptional.set(name, optional && (isOptional.get(name) ?? true));
  return Array.from(isOptional, ([name, optional]) => ({ name, optional }));
}

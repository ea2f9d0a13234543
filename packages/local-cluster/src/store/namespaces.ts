import { randomUUID } from "node:crypto";
import { KINDS } from "@flyte-apps/kube";
import { timestamp } from "../timestamp.ts";
import type { StoredObject } from "./kinds.ts";

/** What the API server adds to every Namespace. Selectors find a namespace by this label. */
export function withNamespaceDefaults(namespace: StoredObject): StoredObject {
  const { metadata, status = { phase: "Active" } } = namespace;
  const labels = { ...metadata.labels, "kubernetes.io/metadata.name": metadata.name };
  return { ...namespace, metadata: { ...metadata, labels }, status };
}

export function newNamespace(name: string): StoredObject {
  const metadata = { name, uid: randomUUID(), creationTimestamp: timestamp(), generation: 1 };
  return withNamespaceDefaults({ ...KINDS.namespaces, metadata });
}

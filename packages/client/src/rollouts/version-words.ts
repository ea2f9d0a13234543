import { Version_Fate as Fate, type Version } from "@flyte-apps/shared/api";

export type FateName = "In progress" | "Served" | "Failed" | "Never ran";

const FATES: Partial<Record<Fate, FateName>> = {
  [Fate.IN_PROGRESS]: "In progress",
  [Fate.SERVED]: "Served",
  [Fate.FAILED]: "Failed",
  [Fate.NEVER_RAN]: "Never ran",
};

/** Undefined where it is not known. */
export function fateOf({ fate }: Version): FateName | undefined {
  return FATES[fate];
}

/** Its first 12 digits, as Docker shows an image's. */
export function shortDigest(digest: string): string {
  return digest.replace(/^.*:/, "").slice(0, 12);
}

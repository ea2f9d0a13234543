import type { ObjectMeta } from "@flyte-apps/kube";
import { z } from "zod";
import { readJson } from "./annotations.ts";
import { FLYTE_APPS_KEYS } from "./names.ts";

const fateSchema = z.object({
  version: z.int(),
  /** `none` while it has neither served nor failed. */
  outcome: z.enum(["none", "served", "failed"]),
  cause: z.string().optional(),
  revision: z.string().optional(),
  digests: z.array(z.string()).optional(),
  rolledBack: z.literal(true).optional(),
});
const notesSchema = z.array(fateSchema);

export type Fate = z.infer<typeof fateSchema>;

/**
 * How the last few versions fared, newest first. A write that ends a version's pods notes their fate, and the next
 * version's record takes the notes into the history. So a fate costs no write, and no record ever changes.
 */
export function fateNotes(keys: Pick<ObjectMeta, "annotations">): Fate[] {
  return readJson(keys, FLYTE_APPS_KEYS.fates, notesSchema) ?? [];
}

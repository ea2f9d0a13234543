import type { KService } from "@flyte-apps/kube";
import { type Content, sameContent, tryReadContent } from "../stored/stored-app.ts";
import type { Intent } from "./intent.ts";
import { keepAudience } from "./keep-audience.ts";
import { withCreator } from "./new-version.ts";

export interface Comparison {
  app: KService;
  /** Absent if it is damaged. */
  stored: Content | undefined;
  /** What the caller sent, if it differs from what is stored. */
  edit: Content | undefined;
  /** What the caller's spec would have opened, and does not. */
  kept: string[];
}

/** Several steps of a write ask, and each would decode and hash both specs again. */
const lastComparisons = new WeakMap<Intent, Comparison>();

export function compare(app: KService, intent: Intent): Comparison {
  const last = lastComparisons.get(intent);
  if (last?.app === app) return last;
  const stored = tryReadContent(intent.id, app.metadata);
  const { content: sent, warnings: kept = [] } =
    (intent.content && keepAudience(withCreator(intent.content, stored, intent.actor), app, stored, intent)) ?? {};
  const comparison = { app, stored, kept, edit: sent && stored && sameContent(stored, sent) ? undefined : sent };
  lastComparisons.set(intent, comparison);
  return comparison;
}

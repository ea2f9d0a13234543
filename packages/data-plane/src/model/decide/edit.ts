import { create } from "@bufbuild/protobuf";
import type { KService } from "@flyte-apps/kube";
import { IngressConfigSchema } from "@flyte-apps/shared/api";
import { isHeadingFor } from "../stored/exposure.ts";
import { asApp, type Content, isStopped, sameContent, tryReadContent } from "../stored/stored-app.ts";
import type { Intent } from "./intent.ts";
import { withCreator } from "./new-version.ts";

/** What a caller has sent, beside what is stored. Decoding and hashing both is costly, so a write does it once. */
export interface Edit {
  /** Absent if there is no app, or if it is damaged. */
  stored?: Content;
  /** What the caller sent, if it differs from what is stored. */
  changed?: Content;
  warnings: string[];
}

export function editOf(current: KService | undefined, intent: Intent): Edit {
  const app = asApp(current, intent.id);
  const stored = app && tryReadContent(intent.id, app.metadata);
  if (!intent.content) return { stored, warnings: [] };
  const sent = withCreator(intent.content, stored, intent.actor);
  const { content, warnings } = app ? keepAudience(sent, app, stored, intent) : { content: sent, warnings: [] };
  return { stored, changed: stored && sameContent(stored, content) ? undefined : content, warnings };
}

/**
 * Keeps a write from opening an app by accident. A spec cannot tell "not private" from "not said", and Flyte's SDK has
 * no way to say private at all. A rollback is about code, so it does not drop a login either.
 */
function keepAudience(sent: Content, app: KService, stored: Content | undefined, intent: Intent) {
  const warnings: string[] = [];
  let { spec } = sent;
  // Where the stored spec is damaged, only the labels can tell.
  const isPrivate = stored ? stored.spec.ingress?.private : !isStopped(app.metadata) && isHeadingFor("hidden", app);
  if (isPrivate && !spec.ingress?.private && !intent.makesPublic) {
    spec = { ...spec, ingress: { ...(spec.ingress ?? create(IngressConfigSchema)), private: true } };
    warnings.push("The app stays private. To give it a URL, edit it, or deploy it with --visibility public.");
  }
  if (intent.rollback && spec.securityContext?.allowAnonymous && !stored?.spec.securityContext?.allowAnonymous) {
    spec = { ...spec, securityContext: { ...spec.securityContext, allowAnonymous: false } };
    warnings.push("The app keeps its login. To drop that, deploy it with allow_anonymous.");
  }
  return { content: { ...sent, spec }, warnings };
}

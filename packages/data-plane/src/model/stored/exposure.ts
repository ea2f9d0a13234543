import type { Spec } from "@flyte-apps/shared/api";
import type { Settings } from "../../config.ts";

export function isPrivate(spec: Spec, settings: Settings): boolean {
  return Boolean(spec.ingress?.private) || (settings.requireAllowAnonymous && !spec.securityContext?.allowAnonymous);
}

import type { Spec } from "@flyte-apps/shared/api";

/** Whom an app is meant for, narrowest first: callers in the cluster, callers who log in, or anyone. */
export const AUDIENCES = ["cluster", "members", "anyone"] as const;
export type Audience = (typeof AUDIENCES)[number];

export function audienceOf({ ingress, securityContext }: Spec): Audience {
  if (ingress?.private) return "cluster";
  return securityContext?.allowAnonymous ? "anyone" : "members";
}

export function narrowerAudience(a: Audience, b: Audience = a): Audience {
  return AUDIENCES.indexOf(a) <= AUDIENCES.indexOf(b) ? a : b;
}

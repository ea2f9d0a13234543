import { timestampMs } from "@bufbuild/protobuf/wkt";
import type { EndedPerson } from "@flyte-apps/shared/api";
import type { Revocations } from "../access/authenticator.ts";
import type { Caller } from "../access/caller.ts";
import type { PeopleMirror } from "../upstream/people-mirror.ts";

/** The form in which a subject or an address is compared. Only an address has no case. */
export function personName(text: string): string {
  return text.includes("@") ? text.replace(/[A-Z]/g, (letter) => letter.toLowerCase()) : text;
}

/** At Entra ID and Okta the gate and the API see different subjects for one person. The end of the id is the same. */
export function namesOf({ id, subject, profile }: Pick<Caller, "id" | "subject" | "profile">): string[] {
  return [subject, id.slice(id.indexOf("#") + 1), profile?.email ?? ""].filter(Boolean).map(personName);
}

/** Refuses the people whom an admin has ended. While the feed is down, it goes by what it last heard. */
export function endedPeople({ ends, events }: PeopleMirror): Revocations {
  // Every cached Get asks, once anyone has been ended.
  const names = new WeakMap<Caller, string[]>();
  // Each open stream has one, and an EventEmitter looks through all of its listeners to remove one.
  const listeners = new Set<() => void>();
  events.on("change", () => {
    for (const listener of listeners) listener();
  });
  function remember(caller: Caller): string[] {
    const found = namesOf(caller);
    names.set(caller, found);
    return found;
  }

  return {
    refusalOf(caller) {
      // A static token is the operator's to take away, and their way back in.
      if (ends.size === 0 || caller.kind === "static" || caller.kind === "anyone") return undefined;
      for (const name of names.get(caller) ?? remember(caller)) {
        const end = ends.get(name);
        const refusal = end && refusalAfter(end, caller);
        if (refusal) return refusal;
      }
      return undefined;
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

/**
 * A refresh token gets a new access token from the issuer with nobody signing in. Only `auth_time` tells the two apart,
 * so a caller without it stays out until an admin allows them again.
 */
export function refusalAfter(
  { endedAt, isAllowed }: EndedPerson,
  { signedInAt, issuedAt = 0 }: Pick<Caller, "signedInAt" | "issuedAt">,
): string | undefined {
  const ended = "an admin has ended your sessions and tokens";
  if (signedInAt === undefined && !isAllowed) return `${ended}; they can let you back in with: flyte-apps person allow`;
  return endedAt && (signedInAt ?? issuedAt) > timestampMs(endedAt) ? undefined : `${ended}; sign in again`;
}

import { Code, ConnectError, createContextKey, type HandlerContext } from "@connectrpc/connect";
import type { HttpRequest } from "@flyte-apps/server";
import { Reach, type Scope } from "@flyte-apps/shared";
import type { Right } from "../project-entry.ts";
import { type Rights, rightsFrom } from "./rights.ts";

/** What the issuer says of a person. */
export interface Profile {
  name?: string;
  preferredUsername?: string;
  givenName?: string;
  familyName?: string;
  picture?: string;
  /** Only one that the issuer has verified. */
  email?: string;
}

export interface Caller {
  /** Empty on an open server. */
  subject: string;
  rights: Rights;
  profile?: Profile;
  /** When its token runs out, in milliseconds since 1970. */
  expiresAt?: number;
  /** Aborted when its static token is taken away, or gets other rights. */
  withdrawn?: AbortSignal;
}

export const ANYONE: Caller = { subject: "", rights: rightsFrom([{ projects: ["*"] }]) };

/** The default may do nothing, so a call that somehow missed authentication is refused. */
export const callerKey = createContextKey<Caller>({ subject: "", rights: {} });

/** HTTP wants every 401 to name the scheme that would be accepted. */
export function unauthenticated(message: string): ConnectError {
  return new ConnectError(message, Code.Unauthenticated, { "www-authenticate": "Bearer" });
}

export function callerOf(context: HandlerContext): Caller {
  return context.values.get(callerKey);
}

/** Whose share of the server's limits a call counts against. An open server knows callers only by their address. */
export function nameOf({ subject }: Caller, request: HttpRequest): string {
  return subject || (request.socket.remoteAddress ?? "");
}

export function reachOf(caller: Caller, right: Right): Reach {
  return caller.rights[right] ?? Reach.NOWHERE;
}

export function may(caller: Caller, right: Right, scope: Scope): boolean {
  return reachOf(caller, right).covers(scope);
}

export function mayRead(caller: Caller, scope: Scope): boolean {
  return may(caller, "read", scope);
}

import { Code, ConnectError, createContextKey, type HandlerContext } from "@connectrpc/connect";

export interface Caller {
  /** Empty on an open server. */
  subject: string;
  readOnly: boolean;
  /** Absent means all. */
  projects?: ReadonlySet<string>;
  /** When its token runs out, in milliseconds since 1970. */
  expiresAt?: number;
}

export const ANYONE: Caller = { subject: "", readOnly: false };

/** The default may do nothing, so a call that somehow missed authentication is refused. */
export const callerKey = createContextKey<Caller>({ subject: "", readOnly: true, projects: new Set() });

/** HTTP wants every 401 to name the scheme that would be accepted. */
export function unauthenticated(message: string): ConnectError {
  return new ConnectError(message, Code.Unauthenticated, { "www-authenticate": "Bearer" });
}

export function callerOf(context: HandlerContext): Caller {
  return context.values.get(callerKey);
}

export function mayRead(caller: Caller, project: string): boolean {
  return caller.projects?.has(project) ?? true;
}

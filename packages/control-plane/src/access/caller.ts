import { Code, ConnectError, createContextKey, type HandlerContext } from "@connectrpc/connect";
import { type AppName, checkId, quote } from "@flyte-apps/shared";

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

export function requireProject(caller: Caller, project: string): void {
  if (mayRead(caller, project)) return;
  throw new ConnectError(
    `${quote(caller.subject)} has no access to the project ${quote(project)}`,
    Code.PermissionDenied,
  );
}

/** Checks an id and the caller's right to the app that it names. */
export function authorize(
  caller: Caller,
  access: "read" | "write",
  given: AppName | undefined,
  field: string,
): AppName {
  if (access === "write" && caller.readOnly)
    throw new ConnectError(`${quote(caller.subject)} may only read`, Code.PermissionDenied);
  const id = checkId(given, field);
  requireProject(caller, id.project);
  return id;
}

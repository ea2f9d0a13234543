import { Code, ConnectError, createContextKey, type HandlerContext } from "@connectrpc/connect";
import type { HttpRequest } from "@flyte-apps/server";

export const ALL_PROJECTS = Symbol("all projects");
export type Projects = ReadonlySet<string> | typeof ALL_PROJECTS;

/** Each includes those before it. `call` is for apps' own URLs, and the others are for the API. */
export type Right = "call" | "read" | "write";

/** Where a caller has each right. One that is absent is refused even for calls that name no project. */
type Rights = Partial<Record<Right, Projects>>;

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

/** Every right in some projects, or in all with "*", unless a flag limits it. */
export interface Grant {
  projects: string[];
  readOnly?: boolean;
  callOnly?: boolean;
}

/** Grants add up. */
export function rightsFrom(grants: Grant[]): Rights {
  const union = (some: Grant[]): Projects | undefined => {
    const projects = new Set(some.flatMap((grant) => grant.projects));
    if (some.length === 0) return undefined;
    return projects.has("*") ? ALL_PROJECTS : projects;
  };
  const reading = grants.filter(({ callOnly }) => !callOnly);
  return { call: union(grants), read: union(reading), write: union(reading.filter(({ readOnly }) => !readOnly)) };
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

export function projectsOf(caller: Caller, right: Right): Projects {
  return caller.rights[right] ?? new Set();
}

export function may(caller: Caller, right: Right, project: string | typeof ALL_PROJECTS): boolean {
  const projects = projectsOf(caller, right);
  return projects === ALL_PROJECTS || (project !== ALL_PROJECTS && projects.has(project));
}

export function mayRead(caller: Caller, project: string): boolean {
  return may(caller, "read", project);
}

import { Code, ConnectError } from "@connectrpc/connect";

const MAX_QUOTED = 80;

/** Users' text as it appears in a message: escaped, and short enough for a gRPC trailer. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}...` : text);
}

export function invalid(field: string, problem: string, value?: string): ConnectError {
  const got = value === undefined ? "" : ` (got ${quote(value)})`;
  return new ConnectError(`${field}: ${problem}${got}`, Code.InvalidArgument);
}

export function unavailable(message: string, cause?: unknown): ConnectError {
  return new ConnectError(message, Code.Unavailable, undefined, undefined, cause);
}

export function messageOf(error: unknown): string {
  if (error instanceof ConnectError) return error.rawMessage;
  return error instanceof Error ? error.message : String(error);
}

/** The operator's mistake, to be shown without a stack trace. */
export class SetupError extends Error {}

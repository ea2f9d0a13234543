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

/** Protobuf lets any number through, and one from a later version of the API must not be taken for the default. */
export function checkEnum(known: object, value: number, field: string): void {
  if (!Object.values(known).includes(value)) throw invalid(field, "is unknown", String(value));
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

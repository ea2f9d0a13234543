import type { FailureKind, Figures } from "@flyte-apps/kube";

/** By their numbers. */
const GRPC_STATUSES = [
  "OK",
  "CANCELLED",
  "UNKNOWN",
  "INVALID_ARGUMENT",
  "DEADLINE_EXCEEDED",
  "NOT_FOUND",
  "ALREADY_EXISTS",
  "PERMISSION_DENIED",
  "RESOURCE_EXHAUSTED",
  "FAILED_PRECONDITION",
  "ABORTED",
  "OUT_OF_RANGE",
  "UNIMPLEMENTED",
  "INTERNAL",
  "UNAVAILABLE",
  "DATA_LOSS",
  "UNAUTHENTICATED",
];

/** The gRPC statuses that correspond to HTTP's 5xx. */
const GRPC_SERVER_ERRORS = [2, 4, 12, 13, 14, 15];

const OUTRIGHT: FailureKind[] = [
  "unanswered",
  "hanging",
  "broken",
  ...GRPC_SERVER_ERRORS.map((status) => `grpc ${status}` as const),
];

const WORDS: Partial<Record<FailureKind, string>> = {
  unanswered: "got no answer before the caller gave up",
  hanging: "still hang with no end to their answer",
  broken: "had their connection broken in mid-answer",
  overlong: "took more than 10 s",
};

/** gRPC's clients read a status that they do not know as UNKNOWN. */
export function grpcKind(status: number): FailureKind {
  return `grpc ${GRPC_STATUSES[status] ? status : GRPC_STATUSES.indexOf("UNKNOWN")}`;
}

/**
 * Whether this is a failure whatever the old version does. The other kinds, such as a 404, can be a caller's mistake or
 * the app's normal way.
 */
export function isOutright(kind: FailureKind): boolean {
  return OUTRIGHT.includes(kind);
}

/** Completes "10% of its requests". */
export function describeKind(kind: FailureKind): string {
  const [protocol, status] = kind.split(" ");
  if (protocol === "grpc") return `ended with the gRPC status ${GRPC_STATUSES[Number(status)]}`;
  return WORDS[kind] ?? `were answered with ${status}`;
}

export function failuresOf({ failures = {} }: Figures): [FailureKind, number][] {
  return Object.entries(failures) as [FailureKind, number][];
}

import type { IncomingMessage, ServerResponse } from "node:http";
import { opensStream, type RequestReport } from "@flyte-apps/server";

export type ReportListener = (report: RequestReport) => void;

/** Reports a request now and again when it ends, as the chart's gateway does. */
export function reportRequest(
  revision: string,
  request: IncomingMessage,
  response: ServerResponse,
  onReport: ReportListener,
): void {
  const counted = { revision, beganAt: Date.now(), isStream: opensStream(request.headers) };
  const began = performance.now();
  onReport(counted);
  response.once("close", () => {
    // The answer to an upgrade is written straight to the socket, and only its status is noted on the response.
    const status = response.headersSent || response.statusCode === 101 ? response.statusCode : 0;
    const isBroken = response.headersSent && !response.writableFinished;
    onReport({ ...counted, end: { status, durationMs: isBroken ? undefined : performance.now() - began } });
  });
}

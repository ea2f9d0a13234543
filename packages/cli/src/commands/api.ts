import { Code, ConnectError, createClient, type Interceptor, type Transport } from "@connectrpc/connect";
import { createConnectTransport } from "@connectrpc/connect-node";
import { type AppName, DECODE_OPTIONS, quote, SetupError } from "@flyte-apps/shared";
import { type App, AppAdminService, AppLogsService, AppService } from "@flyte-apps/shared/api";
import type { ClientFlags } from "./flags.ts";
import { fail, tolerateClosedPipes } from "./terminal.ts";

export type Api = ReturnType<typeof connect>;

const CALL_TIMEOUT_MS = 60_000;
const CHANGE_ENDPOINT = "Choose another with --endpoint or FLYTE_APPS_ENDPOINT";

/** Runs a client command, and turns what goes wrong into a message and exit code 1. */
export async function withApi(flags: ClientFlags, run: (api: Api) => Promise<void>): Promise<void> {
  tolerateClosedPipes();
  const baseUrl = endpointUrl(flags.endpoint);
  try {
    await run(connect(baseUrl, flags.token?.trim()));
  } catch (error) {
    if (!(error instanceof ConnectError)) throw error;
    fail(explain(error, baseUrl));
  }
}

/** host:port means plain HTTP, unless the port is 443. A host alone means HTTPS. */
export function endpointUrl(endpoint: string): string {
  const scheme = /:(?!443\b)\d+(\/|$)/.test(endpoint) ? "http" : "https";
  const url = URL.parse(endpoint.includes("://") ? endpoint : `${scheme}://${endpoint}`);
  if (url?.username || url?.password) throw new SetupError("the endpoint must not hold a login; use --token");
  if (!url || !/^https?:$/.test(url.protocol))
    throw new SetupError(
      `the endpoint ${quote(endpoint)} is neither an http(s) URL nor host:port. ${CHANGE_ENDPOINT}.`,
    );
  return url.origin + url.pathname.replace(/\/+$/, "");
}

export function hasCode(error: unknown, ...codes: Code[]): error is ConnectError {
  return error instanceof ConnectError && codes.includes(error.code);
}

/** For `.catch`, where a missing thing is an answer. */
export function ifNotFound(error: unknown): undefined {
  if (!hasCode(error, Code.NotFound)) throw error;
}

function connect(baseUrl: string, token: string | undefined) {
  if (token && !/^[!-~]+$/.test(token)) throw new SetupError("the token must be ASCII characters, without spaces");
  const authorize: Interceptor = (next) => (request) => {
    if (token) request.header.set("authorization", `Bearer ${token}`);
    return next(request);
  };
  const options = { baseUrl, httpVersion: "1.1" as const, interceptors: [authorize], binaryOptions: DECODE_OPTIONS };
  const transport: Transport = {
    unary: createConnectTransport({ ...options, defaultTimeoutMs: CALL_TIMEOUT_MS }).unary,
    stream: createConnectTransport(options).stream,
  };
  const apps = createClient(AppService, transport);
  return {
    apps,
    logs: createClient(AppLogsService, transport),
    admin: createClient(AppAdminService, transport),
    get: async (id: AppName) => (await apps.get({ identifier: { case: "appId", value: id } })).app as App,
  };
}

function explain({ code, rawMessage, cause }: ConnectError, baseUrl: string): string {
  // Only an error of this machine's network has a cause. The server's own errors arrive without one.
  if (cause instanceof Error && "code" in cause) {
    const hint = cause.code === "ECONNREFUSED" ? ", or start one with `flyte-apps dev`" : "";
    return `cannot reach the control plane at ${baseUrl} (${cause.code}).\n${CHANGE_ENDPOINT}${hint}.`;
  }
  if (code === Code.Unauthenticated) return `${rawMessage}\nGive a valid token with --token or FLYTE_APPS_TOKEN.`;
  if (code === Code.DeadlineExceeded) return `the control plane at ${baseUrl} did not answer in time`;
  if (code === Code.Unimplemented || code === Code.Unknown || /^HTTP \d+$/.test(rawMessage))
    return `${baseUrl} does not serve this call (${rawMessage}).\n${CHANGE_ENDPOINT}.`;
  return rawMessage;
}

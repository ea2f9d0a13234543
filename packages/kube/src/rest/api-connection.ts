import { setTimeout as sleep } from "node:timers/promises";
import type { ConnectionOptions } from "node:tls";
import { createSecureContext } from "node:tls";
import { isDeepStrictEqual } from "node:util";
import { injectTrace } from "@flyte-apps/server";
import { isRecord, messageOf } from "@flyte-apps/shared";
import { Agent, type Dispatcher, ProxyAgent, request } from "undici";
import { ClusterError } from "../cluster.ts";
import type { Login } from "./login.ts";

export interface ApiRequest {
  method: string;
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  signal?: AbortSignal;
  /** How long the answer's headers may take. */
  headersTimeout: number;
  /** How long its body may be silent. 0 is for ever. */
  bodyTimeout: number;
}

/** A 404 for one object, as opposed to one for a whole API that is not installed. */
export class ObjectNotFound extends ClusterError {}

interface Credentials {
  headers: Record<string, string>;
  tls: ConnectionOptions;
  dispatcher: Dispatcher;
}

/** Tokens and certificates rotate on disk. */
const CREDENTIALS_TTL_MS = 10_000;
/** A request fails at once if the API server has asked us to wait longer than this. */
const MAX_THROTTLE_WAIT_MS = 2000;
const MAX_RETRY_AFTER_MS = 30_000;
const TRIES_WHEN_THROTTLED = 3;
/** A handshake costs more than a write. Load balancers commonly drop a connection that is idle for a minute. */
const KEEP_ALIVE_MS = 30_000;

/**
 * Sends requests to the API server. The Kubernetes client supplies only the credentials: its own requests
 * open a TLS connection each, have no deadline and ignore 429.
 */
export class ApiConnection {
  readonly #login: Login;
  #credentials: Promise<Credentials> | undefined;
  #current: Credentials | undefined;
  #refreshAt = 0;
  #notBefore = 0;

  constructor(login: Login) {
    this.#login = login;
  }

  /** The body of a successful answer. Anything else is a `ClusterError`. */
  async send(call: ApiRequest): Promise<Dispatcher.ResponseData["body"]> {
    try {
      for (let tries = 1; ; tries++) {
        await this.#respectRetryAfter(call.signal);
        const { statusCode, headers, body } = await this.#sendAuthenticated(call);
        if (statusCode < 300) return body;
        const refusal = toRefusal(statusCode, await body.text());
        if (statusCode !== 429) throw refusal;
        const retryAfterMs = Math.min((Number(headers["retry-after"]) || 1) * 1000, MAX_RETRY_AFTER_MS);
        this.#notBefore = performance.now() + retryAfterMs;
        if (tries === TRIES_WHEN_THROTTLED) throw refusal;
      }
    } catch (error) {
      throw asClusterError(error);
    }
  }

  async close(): Promise<void> {
    await this.#current?.dispatcher.destroy();
  }

  async #respectRetryAfter(signal: AbortSignal | undefined): Promise<void> {
    const waitMs = this.#notBefore - performance.now();
    if (waitMs > MAX_THROTTLE_WAIT_MS) throw new ClusterError(429, `asked to wait ${Math.ceil(waitMs / 1000)}s more`);
    if (waitMs > 0) await sleep(waitMs, undefined, { signal });
  }

  /** A token can be revoked before it expires. A 401 means that nothing was done, so even a write can go again. */
  async #sendAuthenticated(call: ApiRequest): Promise<Dispatcher.ResponseData> {
    const loading = this.#freshCredentials();
    const answer = await this.#sendOnce(call, await loading);
    if (answer.statusCode !== 401) return answer;
    await answer.body.dump();
    // Of the requests that fail together, only the first needs to renew.
    if (this.#credentials === loading) {
      this.#login.forgetCredentials();
      this.#credentials = undefined;
    }
    return this.#sendOnce(call, await this.#freshCredentials());
  }

  #freshCredentials(): Promise<Credentials> {
    if (!this.#credentials || performance.now() > this.#refreshAt) {
      this.#refreshAt = performance.now() + CREDENTIALS_TTL_MS;
      this.#credentials = this.#loadCredentials();
    }
    return this.#credentials;
  }

  #sendOnce(call: ApiRequest, { dispatcher, headers: authentication }: Credentials) {
    const { method, path, query = {}, body, signal, headersTimeout, bodyTimeout } = call;
    const headers: Record<string, string> = {
      ...authentication,
      accept: "application/json, */*",
      "user-agent": "flyte-apps",
      "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
    };
    injectTrace((name, value) => Object.assign(headers, { [name]: value }));
    const url = new URL(this.#login.server + path);
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) url.searchParams.set(name, String(value));
    const text = body === undefined ? undefined : JSON.stringify(body);
    // Without `reset`, undici closes the connection after each DELETE that has a body.
    return request(url, { method, headers, body: text, dispatcher, signal, headersTimeout, bodyTimeout, reset: false });
  }

  async #loadCredentials(): Promise<Credentials> {
    const { headers, tls } = await this.#login.credentials();
    const previous = this.#current;
    const unchanged = previous && isDeepStrictEqual(previous.tls, tls);
    // Closing waits for the requests in flight.
    if (!unchanged) previous?.dispatcher.close().catch(() => {});
    this.#current = { headers, tls, dispatcher: unchanged ? previous.dispatcher : this.#newDispatcher(tls) };
    return this.#current;
  }

  /** HTTP/1.1, so that a log reader who falls behind holds up no other request. */
  #newDispatcher(tls: ConnectionOptions): Dispatcher {
    const uri = this.#login.proxyUrl;
    const connect = { ...tls, secureContext: createSecureContext(tls), timeout: 3000, allowH2: false };
    const pool = { allowH2: false, keepAliveTimeout: KEEP_ALIVE_MS };
    return uri ? new ProxyAgent({ ...pool, uri, requestTls: connect }) : new Agent({ ...pool, connect });
  }
}

export function asClusterError(error: unknown): ClusterError {
  return error instanceof ClusterError ? error : new ClusterError(0, messageOf(error), { cause: error });
}

function toRefusal(status: number, text: string): ClusterError {
  let answer: unknown;
  try {
    answer = JSON.parse(text);
  } catch {
    // Proxies, and the API server for a path it does not know, answer in plain text.
  }
  if (!isRecord(answer)) return new ClusterError(status, text.trim().slice(0, 200));
  const isObject = status === 404 && isRecord(answer.details) && answer.details.name !== undefined;
  return new (isObject ? ObjectNotFound : ClusterError)(status, String(answer.message));
}

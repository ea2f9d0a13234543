import { formatCounted, type HttpHandler, opensStream, pathOf, send, sendText } from "@flyte-apps/server";
import { DECIDED_HEADERS } from "./app-headers.ts";
import type { Gate } from "./exchange.ts";

const CHECK_PATH = "/gate/check";

/**
 * The gate as the chart's Caddy asks it: with the caller's headers, and three more for the rest of the request.
 * It carries nothing to any app, and tells whoever calls it directly no more than the gateway would, but for the app's
 * cluster-local host and Revision. No link or form can set those three headers, so no browser can be led to its redirects.
 */
export function checkEndpoint(gate: Gate): HttpHandler {
  return (request, response) => {
    if (pathOf(request) !== CHECK_PATH) return false;
    const [method, host, url] = ["method", "host", "uri"].map((part) =>
      request.headers[`flyte-gate-${part}`]?.toString(),
    );
    if (!method || !host || !url) return sendText(response, 400, "this path is for the gateway");
    void gate({ method, url, headers: { ...request.headers, host } }).then((decision) => {
      if ("answer" in decision) {
        const { status, headers, body } = decision.answer;
        return send(response, status, headers, body);
      }
      const { upstreamHost, headers, revision, setCookie } = decision.pass;
      const decided = DECIDED_HEADERS.flatMap((name) => (headers[name] ? [[name, headers[name]]] : []));
      const counted = revision && formatCounted({ revision, beganAt: Date.now(), isStream: opensStream(headers) });
      const answer = {
        ...Object.fromEntries(decided),
        "flyte-gate-upstream": upstreamHost,
        ...(counted && { "flyte-gate-counted": counted }),
        ...(setCookie && { "flyte-gate-set-cookie": setCookie }),
        "cache-control": "no-store",
      };
      return send(response, 204, answer);
    });
    return true;
  };
}

import { get } from "node:http";
import { get as getSecure } from "node:https";
import { json, text } from "node:stream/consumers";
import { create } from "@bufbuild/protobuf";
import { AppSchema } from "@flyte-apps/shared/api";

const SERVER = `
require("node:http").createServer((request, response) => {
  console.log("request " + request.url);
  response.setHeader("content-type", "application/json").end(JSON.stringify({ pid: process.pid, env: process.env }));
}).listen(process.env.PORT, () => console.log("listening as " + process.env.VERSION));
process.on("SIGTERM", () => process.exit());`;

export const CRASH = 'console.log("last words"); process.exit(3)';

/** An app that answers with its process id and environment. Its image must have `node` on its PATH. */
export function nodeApp(id, { version = "1", script = SERVER, image = "node:24-alpine", ...spec } = {}) {
  const container = { image, command: ["node", "-e", script], env: [{ key: "VERSION", value: version }] };
  return create(AppSchema, {
    metadata: { id },
    spec: {
      appPayload: { case: "container", value: container },
      autoscaling: { replicas: { min: 1, max: 1 } },
      ...spec,
    },
  });
}

/**
 * Calls an app's URL, through `gateway` where its name does not resolve. That is host:port, or https://host:port for one
 * that speaks TLS, whose certificate must then be for the app's host.
 */
export function callApp(
  publicUrl: string,
  gateway?: string,
  { token = "", ca = undefined } = {},
): Promise<{ status?: number; body }> {
  const url = new URL(publicUrl);
  const via = gateway ?? (url.hostname.endsWith(".localhost") ? `127.0.0.1:${url.port}` : undefined);
  const target = via ? `${via.includes("://") ? "" : "http://"}${via}${url.pathname}` : publicUrl;
  return new Promise((resolve, reject) => {
    const send = target.startsWith("https:") ? getSecure : get;
    const headers = { host: url.host, ...(token && { authorization: `Bearer ${token}` }) };
    send(target, { headers, agent: false, servername: url.hostname, ca }, (response) => {
      const status = response.statusCode;
      (response.headers["content-type"] === "application/json" ? json(response) : text(response)).then(
        (body) => resolve({ status, body }),
        reject,
      );
    }).on("error", reject);
  });
}

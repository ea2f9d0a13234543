// The yardstick: node:http, decoding each request and writing ready bytes.
import { createServer } from "node:http";
import { gunzipSync } from "node:zlib";
import { fromBinary, fromJsonString, toBinary } from "@bufbuild/protobuf";
import { appKey } from "@flyte-apps/shared";
import { GetRequestSchema, GetResponseSchema } from "@flyte-apps/shared/api";

const ready = new Map();
for (const text of JSON.parse(process.argv[2])) {
  const answer = fromJsonString(GetResponseSchema, text);
  const encodings = { binary: toBinary(GetResponseSchema, answer), json: Buffer.from(text) };
  ready.set(appKey(answer.app.metadata.id), encodings);
}

const server = createServer((request, response) => {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", () => {
    const type = request.headers["content-type"];
    const json = type === "application/json";
    const bytes = request.headers["content-encoding"] ? gunzipSync(Buffer.concat(chunks)) : Buffer.concat(chunks);
    const { identifier } = json
      ? fromJsonString(GetRequestSchema, bytes.toString())
      : fromBinary(GetRequestSchema, bytes);
    const body = ready.get(appKey(identifier.value))[json ? "json" : "binary"];
    response.writeHead(200, { "content-type": type, "content-length": body.length }).end(body);
  });
});
server.listen(0, "127.0.0.1", () => process.send(server.address()));
process.on("disconnect", () => process.exit());

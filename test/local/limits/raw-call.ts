import { once } from "node:events";
import { request } from "node:http";
import { connect } from "node:http2";
import { text } from "node:stream/consumers";
import { codeToString } from "@connectrpc/connect/protocol-connect";

export interface RawMessage {
  bytes: Buffer;
  json?: boolean;
  gzip?: boolean;
  headers?: Record<string, string>;
}

export const CREATE_PATH = "/flyteidl2.app.AppService/Create";

export function envelope(bytes: Buffer, flags = 0, length = bytes.length): Buffer {
  const head = Buffer.from([flags, 0, 0, 0, 0]);
  head.writeUInt32BE(length, 1);
  return Buffer.concat([head, bytes]);
}

/** Like Python's clients, it reads the answer only once the whole request is written. */
async function overHttp1(url: string, headers: object, body: Buffer) {
  const call = request(url + CREATE_PATH, {
    method: "POST",
    headers: { connection: "keep-alive", ...headers },
    agent: false,
  });
  const [[response]] = await Promise.all([once(call, "response"), once(call.end(body), "finish")]);
  return { headers: response.headers, body: await text(response) };
}

async function overHttp2(url: string, headers: object, body: Buffer) {
  const session = connect(url, { maxSessionMemory: 256 });
  try {
    const stream = session.request({ ":method": "POST", ":path": CREATE_PATH, ...headers }).end(body);
    const received = {};
    for (const event of ["response", "trailers"]) stream.on(event, (fields) => Object.assign(received, fields));
    const chunks: Buffer[] = [];
    await once(
      stream.on("data", (chunk) => chunks.push(chunk)),
      "end",
    );
    return { headers: received, body: Buffer.concat(chunks).toString() };
  } finally {
    session.destroy();
  }
}

const connectCall =
  (send) =>
  async (url: string, { bytes, json, gzip, headers }: RawMessage) => {
    const type = {
      "content-type": `application/${json ? "json" : "proto"}`,
      ...(gzip && { "content-encoding": "gzip" }),
    };
    return JSON.parse((await send(url, { ...type, ...headers }, bytes)).body);
  };

const grpcCall =
  (send, family: string) =>
  async (url: string, { bytes, json, gzip, headers }: RawMessage, body = envelope(bytes, gzip ? 1 : 0)) => {
    const type = {
      "content-type": `application/${family}+${json ? "json" : "proto"}`,
      ...(gzip && { "grpc-encoding": "gzip" }),
    };
    const answer = await send(url, { ...type, ...headers }, body);
    const trailer = (name: string) => answer.headers[name] ?? answer.body.match(new RegExp(`${name}: (.*)`))?.[1];
    return { code: codeToString(Number(trailer("grpc-status"))), message: decodeURIComponent(trailer("grpc-message")) };
  };

/** Each sends a Create of any bytes, and resolves to the refusal's `code` and `message`. */
export const RAW_CALLS = {
  connect: connectCall(overHttp1),
  "connect http/2": connectCall(overHttp2),
  grpc: grpcCall(overHttp2, "grpc"),
  "grpc-web": grpcCall(overHttp1, "grpc-web"),
};

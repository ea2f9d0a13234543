import { execFile, execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { create, toBinary, toJsonString } from "@bufbuild/protobuf";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import { GetRequestSchema } from "@flyte-apps/shared/api";

export const SERVER_CORE = 0;
export const LOAD_CORE = 1;
const script = (name: string) => fileURLToPath(new URL(`${name}-process.ts`, import.meta.url));

/** Holds a process and all its threads to one core. */
export function pin(pid: number, core: number): void {
  execFileSync("taskset", ["--all-tasks", "--cpu-list", "--pid", String(core), String(pid)]);
}

/** Starts a helper on a core, and returns it with its first message. */
export async function startHelper(name: string, argument: string, core: number) {
  const child = fork(script(name), [argument]);
  const [first] = await once(child, "message");
  pin(child.pid, core);
  return { child, first };
}

export const base64 = (bytes: Uint8Array) => Buffer.from(bytes).toString("base64");

export function getRequests(id) {
  const message = create(GetRequestSchema, { identifier: { case: "appId", value: id } });
  const bytes = toBinary(GetRequestSchema, message);
  const proto = { "content-type": "application/proto" };
  return {
    binary: { headers: proto, body: base64(bytes) },
    json: {
      headers: { "content-type": "application/json" },
      body: base64(Buffer.from(toJsonString(GetRequestSchema, message))),
    },
    gzip: { headers: { ...proto, "content-encoding": "gzip" }, body: base64(gzipSync(bytes)) },
    grpc: { grpc: true, headers: { "content-type": "application/grpc" }, body: base64(encodeEnvelope(0, bytes)) },
  };
}

/** Gets a second. */
export async function getRate(port: number, request, ms = 1000): Promise<number> {
  const options = JSON.stringify({ port, path: "/flyteidl2.app.AppService/Get", ms, ...request });
  const { stdout } = await promisify(execFile)("taskset", [
    "--cpu-list",
    String(LOAD_CORE),
    process.execPath,
    script("load"),
    options,
  ]);
  return Math.round(Number(stdout));
}

import { execFile, execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { gzipSync } from "node:zlib";
import { create, toBinary, toJsonString } from "@bufbuild/protobuf";
import { envelope } from "@flyte-apps/server";
import { GetRequestSchema } from "@flyte-apps/shared/api";
import { options } from "./options.ts";
import { compare } from "./stats.ts";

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
  return { child, first, pid: child.pid, url: `http://127.0.0.1:${first.port}` };
}

const proto = { "content-type": "application/proto" };
export const base64 = (bytes: Uint8Array) => Buffer.from(bytes).toString("base64");

export function getRequests(id) {
  const message = create(GetRequestSchema, { identifier: { case: "appId", value: id } });
  const bytes = toBinary(GetRequestSchema, message);
  return {
    binary: { headers: proto, body: base64(bytes) },
    json: {
      headers: { "content-type": "application/json" },
      body: base64(Buffer.from(toJsonString(GetRequestSchema, message))),
    },
    gzip: { headers: { ...proto, "content-encoding": "gzip" }, body: base64(gzipSync(bytes)) },
    grpc: { grpc: true, headers: { "content-type": "application/grpc" }, body: base64(envelope(0, bytes)) },
    grpcWeb: { headers: { "content-type": "application/grpc-web+proto" }, body: base64(envelope(0, bytes)) },
  };
}

/** Any unary call in Connect's binary encoding. */
export function requestFor(method, message) {
  const body = base64(toBinary(method.input, create(method.input, message)));
  return { path: `/${method.parent.typeName}/${method.name}`, headers: proto, body };
}

/** Calls a second. The request is a Get unless it names a path. */
export async function rateOf({ url, pid }, request, ms = options.turnMs): Promise<number> {
  const cpuOf = options.perCpu ? pid : undefined;
  const argument = JSON.stringify({ url, path: "/flyteidl2.app.AppService/Get", ms, cpuOf, ...request });
  const command = ["--cpu-list", String(LOAD_CORE), process.execPath, script("load"), argument];
  return Math.round(Number((await promisify(execFile)("taskset", command, { timeout: 120_000 })).stdout));
}

/** Two servers' rates in turns, after one turn each to warm up. */
export async function compareRates([first, request], [second, secondRequest = request], warmUpMs?: number) {
  await rateOf(first, request, warmUpMs);
  await rateOf(second, secondRequest, warmUpMs);
  const turns = [() => rateOf(first, request), () => rateOf(second, secondRequest)];
  const [ratio, ...rates] = await compare(options.rounds, ...turns);
  return { ratio, figure: `${ratio.toFixed(2)} (${rates.join(" and ")} a ${options.perCpu ? "CPU-" : ""}second)` };
}

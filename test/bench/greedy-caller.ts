import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect as connectTcp } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { create, toBinary } from "@bufbuild/protobuf";
import { envelope } from "@flyte-apps/server";
import {
  AppAdminService,
  AppLogsService,
  AppService,
  Filter_Function,
  Spec_DesiredState,
} from "@flyte-apps/shared/api";
import { nodeApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { scrape } from "../support/observed.ts";
import { launchDev } from "../support/servers.ts";
import { untilReady } from "./fleet.ts";
import { HEAP_PROBE, liveBytes } from "./heap.ts";
import { bundle, imageEnv } from "./installation.ts";
import { memoryOf, report } from "./stats.ts";

const MIB = 2 ** 20;
/** The smaller of the chart's two limits, here for both planes and the local cluster together. */
const CAP_MIB = 1024;
/** For the server to take up all that it was sent. */
const SETTLE_MS = 3000;
const PATIENCE_MS = 3000;
const CHATTY = `require("node:http").createServer((_, response) => response.end()).listen(process.env.PORT);
const lines = (count) => { for (let at = 0; at < count; at++) console.log("x".repeat(4000)); };
lines(1000); setInterval(() => lines(1), 1000);`;
const idOf = (name) => ({ project: "p", domain: "d", name });
const tokenOf = (subject) => `the-token-of-${subject}`;
const encode = ({ input }, message) => toBinary(input, create(input, message));

let versions = 0;
function stoppedApp(name, kib) {
  const profile = { shortDescription: `${versions++} `.padEnd(kib * 1024, "x") };
  return nodeApp(idOf(name), { desiredState: Spec_DesiredState.STOPPED, profile });
}

/** 106 KB, but its key is in the path of every leaf. */
function longKeyApp(leaf) {
  const leaves = Object.fromEntries(Array.from({ length: 3000 }, (_, at) => [`k${at}`, leaf]));
  const podSpec = { containers: [{ name: "main", image: "app:1" }], nodeSelector: { ["k".repeat(60_000)]: leaves } };
  return {
    metadata: { id: idOf("long-key") },
    spec: { appPayload: { case: "pod", value: { podSpec, primaryContainerName: "main" } } },
  };
}

/** One caller takes all that they can of `dev`, under a cap on its memory, while another deploys, watches and reads logs. */
export async function greedyCaller(): Promise<void> {
  const tokens = ["greedy", "modest"].map((subject) => ({ subject, token: tokenOf(subject) }));
  // In a container, Node.js gives its heap half of the limit.
  const NODE_OPTIONS = `${HEAP_PROBE.NODE_OPTIONS} --max-old-space-size=${CAP_MIB / 2}`;
  const env = { ...imageEnv("control-plane"), NODE_OPTIONS };
  const server = await launchDev({ config: { apps: { auth: { tokens } } }, env, entry: bundle("flyte-apps") });
  process.once("uncaughtExceptionMonitor", () => console.error(server.output().slice(-3000)));
  // The limit also counts what V8 has reserved for code and never touches, which a container's does not.
  const reserved = memoryOf(server.pid, "VmData") - memoryOf(server.pid, "VmRSS");
  execFileSync("prlimit", ["--pid", String(server.pid), `--data=${reserved + CAP_MIB * MIB}`]);
  const [greedy, modest] = tokens.map(({ token }) => connect(server.url, { token }));
  await modest.apps.create({ app: nodeApp(idOf("chatty"), { script: CHATTY }) });
  await untilReady(modest, idOf("chatty"));
  const target = { case: "appId", value: idOf("chatty") };

  const sockets = [];
  /** Sends a call `count` times, each on a connection that is never read. */
  async function flood(count, path, headers, body, length = body.length) {
    const head = `POST ${path} HTTP/1.1\r\nhost: localhost\r\n${headers}\r\ncontent-length: ${length}\r\n\r\n`;
    const request = Buffer.concat([Buffer.from(head), body]);
    for (let opened = 0; opened < count; opened++) {
      const socket = connectTcp(server.port, "127.0.0.1").on("error", () => {});
      sockets.push(socket.pause());
      socket.write(request);
      await once(socket, "connect");
      if (opened % 100 === 0) await fetch(`${server.url}/healthz`);
    }
  }
  const pathOf = (method) => `/${method.parent.typeName}/${method.name}`;
  const asGreedy = (type) => `authorization: Bearer ${tokenOf("greedy")}\r\ncontent-type: application/${type}`;
  const streams = (count, method) =>
    flood(count, pathOf(method), asGreedy("connect+proto"), envelope(0, encode(method, { target })));
  const { create: deploy, list, watch } = AppService.method;
  const { plan, listVersions } = AppAdminService.method;
  const calls = (count, method, request) => flood(count, pathOf(method), asGreedy("proto"), encode(method, request));
  const filters = [{ function: Filter_Function.CONTAINS_CASE_INSENSITIVE, field: "name", values: ["X".repeat(4e6)] }];

  async function modestCalls() {
    const leave = new AbortController();
    const first = (stream) => stream[Symbol.asyncIterator]().next();
    const started = performance.now();
    await modest.apps.create({ app: stoppedApp("modest", 100) });
    await first(modest.apps.watch({ target }, { signal: leave.signal }));
    await first(modest.logs.tailLogs({ target }, { signal: leave.signal }));
    leave.abort();
    return Math.round(performance.now() - started);
  }

  const live = [];
  while (live.length < 3) {
    for (let count = 0; count < 100; count++) await greedy.apps.create({ app: stoppedApp("large", 180) });
    live.push(Math.round((await liveBytes(server)) / 1e6));
  }
  report(
    "Live heap of dev after each 100 redeploys of 180 KiB",
    `${live.join(", ")} MB`,
    "flat",
    live[2] <= live[1] * 1.05,
  );
  for (let index = 0; index < 20; index++) await greedy.apps.create({ app: stoppedApp(`large-${index}`, 180) });

  for (const [name, take] of [
    ["nothing", () => modestCalls()],
    [
      "300 stalled uploads of 3 MiB, with no token",
      () =>
        flood(300, "/grpc.health.v1.Health/Check", "content-type: application/proto", Buffer.alloc(3 * MIB), 4 * MIB),
    ],
    [
      "100 Lists with a filter of 4 MB",
      () =>
        flood(
          100,
          pathOf(list),
          `${asGreedy("proto")}\r\ncontent-encoding: gzip`,
          gzipSync(encode(list, { request: { filters } })),
        ),
    ],
    ["3,000 deploys at once", () => calls(3000, deploy, { app: stoppedApp("greedy", 1) })],
    ["100 Plans of a pod spec with one long key over many leaves", () => calls(100, plan, { app: longKeyApp("a") })],
    ["1,000 unread ListVersions of 4 MB", () => calls(1000, listVersions, { appId: idOf("large") })],
    ["1,000 unread List pages of 3 MB", () => calls(1000, list, {})],
    ["11,000 watches", () => streams(11_000, watch)],
    ["1,200 unread log streams with a backlog of 4 MB", () => streams(1200, AppLogsService.method.tailLogs)],
  ]) {
    await take();
    const times = [];
    while (times.length < 3) times.push(await sleep(SETTLE_MS).then(modestCalls));
    const peak = memoryOf(server.pid, "VmHWM");
    const figure = `${times.join(", ")} ms; peak so far ${Math.round(peak / 1e6)} MB`;
    report(
      `Another's deploy, Watch and TailLogs, beside ${name}`,
      figure,
      `within ${PATIENCE_MS} ms, under ${CAP_MIB} MiB`,
      Math.max(...times) <= PATIENCE_MS && peak < CAP_MIB * MIB,
    );
    for (const socket of sockets.splice(0)) socket.destroy();
    while ((await scrape(server.url)).buffered_bytes > 0) await sleep(100);
  }

  await server.stop();
}

// The load generator: sends one request again and again, and prints how many answers came each second.
// In a body, ######## becomes a number that no other request has, and @@ the number of the connection.
import { readdirSync, readFileSync } from "node:fs";
import { connect as connectHttp2 } from "node:http2";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const WARM_UP_MS = 200;
const {
  url,
  path,
  headers,
  body: encoded,
  grpc,
  ms,
  connections = 32,
  isTemplate,
  cpuOf,
} = JSON.parse(process.argv[2]);
const { hostname, port, host } = new URL(url);
const body = Buffer.from(encoded, "base64");
const digits = (number, width) => String(number).padStart(width, "0").slice(-width);
let serial = Date.now() * 10;
let answers = 0;

function loopHttp1(connection) {
  const lines = Object.entries({ host, ...headers, "content-length": body.length }).map((pair) => pair.join(": "));
  const request = Buffer.concat([Buffer.from(`POST ${path} HTTP/1.1\r\n${lines.join("\r\n")}\r\n\r\n`), body]);
  const filledIn = () =>
    request.toString("latin1").replace("########", digits(serial++, 8)).replace("@@", digits(connection, 2));
  const ask = () => socket.write(isTemplate ? filledIn() : request, "latin1");
  /** Infinity in a chunked answer. */
  let missing = 0;
  let tail = "";
  function onData(length, buffer) {
    const chunk = buffer.subarray(0, length);
    if (missing === 0) {
      const head = chunk.toString("latin1", 0, chunk.indexOf("\r\n\r\n") + 4);
      if (!head.startsWith("HTTP/1.1 200") || /grpc-status: [^0]/i.test(head))
        throw new Error(`unexpected answer: ${chunk}`);
      missing = head.length + Number(/content-length: (\d+)/i.exec(head)?.[1] ?? Infinity);
    }
    missing -= length;
    if (missing === Infinity) {
      tail = (tail + chunk.toString("latin1", Math.max(0, length - 7))).slice(-7);
      if (tail === "\r\n0\r\n\r\n") missing = 0;
    }
    if (missing > 0) return;
    answers++;
    ask();
  }
  const socket = connect({
    port,
    host: hostname,
    noDelay: true,
    onread: { buffer: Buffer.alloc(2 ** 17), callback: onData },
  });
  ask();
}

function loopGrpc(session) {
  const stream = session.request({ ":method": "POST", ":path": path, te: "trailers", ...headers });
  stream.resume().end(body);
  stream.on("trailers", (trailers) => {
    if (trailers["grpc-status"] !== "0") throw new Error(`unexpected answer: ${trailers["grpc-message"]}`);
    answers++;
    loopGrpc(session);
  });
}

/** The time on the wall, or the CPU time of the server's threads. */
function seconds() {
  if (!cpuOf) return performance.now() / 1000;
  const nanos = (task) => Number.parseInt(readFileSync(`/proc/${cpuOf}/task/${task}/schedstat`, "utf8"), 10);
  return readdirSync(`/proc/${cpuOf}/task`).reduce((sum, task) => sum + nanos(task), 0) / 1e9;
}

const session = grpc && connectHttp2(url);
for (let opened = 0; opened < connections; opened++) {
  if (session) loopGrpc(session);
  else loopHttp1(opened);
}
await sleep(WARM_UP_MS);
while (answers === 0) await sleep(10);
const [answersBefore, started] = [answers, seconds()];
await sleep(ms);
while (answers - answersBefore < connections) await sleep(10);
console.log((answers - answersBefore) / (seconds() - started));
process.exit();

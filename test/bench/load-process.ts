// The load generator: sends one request again and again, and prints how many answers came each second.
import { connect as connectHttp2 } from "node:http2";
import { connect } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

const CONNECTIONS = 32;
const WARM_UP_MS = 300;
const { port, path, headers, body: encoded, grpc, ms } = JSON.parse(process.argv[2]);
const body = Buffer.from(encoded, "base64");
let answers = 0;

function loopHttp1() {
  const lines = Object.entries({ host: "localhost", ...headers, "content-length": body.length }).map((pair) =>
    pair.join(": "),
  );
  const request = Buffer.concat([Buffer.from(`POST ${path} HTTP/1.1\r\n${lines.join("\r\n")}\r\n\r\n`), body]);
  let missing = 0;
  const socket = connect({ port, host: "127.0.0.1", noDelay: true }).on("data", (chunk) => {
    if (missing === 0) {
      const head = chunk.toString("latin1", 0, chunk.indexOf("\r\n\r\n") + 4);
      if (!head.startsWith("HTTP/1.1 200")) throw new Error(`unexpected answer: ${chunk}`);
      missing = head.length + Number(/content-length: (\d+)/i.exec(head)[1]);
    }
    missing -= chunk.length;
    if (missing > 0) return;
    answers++;
    socket.write(request);
  });
  socket.write(request);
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

const session = grpc && connectHttp2(`http://127.0.0.1:${port}`);
for (let opened = 0; opened < CONNECTIONS; opened++) {
  if (session) loopGrpc(session);
  else loopHttp1();
}
await sleep(WARM_UP_MS);
const [answersBefore, started] = [answers, performance.now()];
await sleep(ms);
console.log(((answers - answersBefore) * 1000) / (performance.now() - started));
process.exit();

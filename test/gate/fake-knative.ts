import { hash } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import net from "node:net";
import { buffer } from "node:stream/consumers";

const WEBSOCKET_GUID = "258EAFA5-E914-47DA-95CA-C5AB0DC85B11";

/** Stands for one of Knative's gateways and the apps behind it, in HTTP/1.1 and h2c. `seen` is all that reached it. */
export async function startFakeKnative() {
  const seen: { method: string; url: string; host: string; headers: http.IncomingHttpHeaders }[] = [];
  const note = ({ method, url, headers }) =>
    seen.push({ method, url, headers, host: headers.host ?? headers[":authority"] });

  async function serve(request, response) {
    note(request);
    if (request.url === "/events") {
      response.writeHead(200, { "content-type": "text/event-stream" }).write("data: first\n\n");
    } else if (request.url === "/hang") {
      request.resume();
    } else if (request.url === "/break") {
      response.writeHead(200).write("half", () => request.socket.destroy());
    } else if (request.url === "/drop") {
      request.socket.destroy();
    } else if (request.url === "/hints") {
      response.writeEarlyHints({ link: "</main.js>; rel=preload" });
      response.setHeader("set-cookie", "own=1").end();
    } else if (request.url.startsWith("/status/")) {
      response.writeHead(Number(request.url.split("/")[2])).end();
    } else if (request.url.startsWith("/grpc-refusal/")) {
      const headers = { ":status": 200, "content-type": "application/grpc", "grpc-status": request.url.split("/")[2] };
      request.stream.respond(headers, { endStream: true });
    } else if (request.url === "/cacheable.js") {
      const headers = { "cache-control": "max-age=600", "access-control-allow-origin": "*" };
      response.writeHead(200, { ...headers, "content-type": "text/javascript" }).end("window.secret = 42");
    } else if (request.headers["content-type"] === "application/grpc") {
      response.addTrailers({ "grpc-status": request.headers["x-end-with"] ?? "0" });
      request.pipe(response.writeHead(200, { "content-type": "application/grpc" }));
    } else {
      const size = (await buffer(request)).length;
      const page = `<!doctype html><link rel="icon" href="data:,">${request.headers["x-forwarded-user"]} sent ${size} bytes`;
      response.writeHead(200, { "content-type": "text/html" }).end(page);
    }
  }

  /** Echoes short text frames. */
  function acceptWebSocket(request, socket) {
    note(request);
    const accept = hash("sha1", request.headers["sec-websocket-key"] + WEBSOCKET_GUID, "base64");
    socket.write(
      `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: ${accept}\r\n\r\n`,
    );
    socket.on("data", (frame: Buffer) => {
      const payload = frame.subarray(6).map((byte, index) => byte ^ frame[2 + (index % 4)]);
      socket.write(Buffer.concat([Buffer.from([frame[0], payload.length]), payload]));
    });
  }

  const [h1, h2] = [http.createServer(serve).on("upgrade", acceptWebSocket), http2.createServer(serve)];
  const server = net.createServer((socket) => {
    socket.on("error", () => socket.destroy());
    socket.once("readable", () => {
      const head = socket.read() ?? Buffer.alloc(0);
      socket.unshift(head);
      (head.toString("latin1").startsWith("PRI ") ? h2 : h1).emit("connection", socket);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { address: `127.0.0.1:${(server.address() as net.AddressInfo).port}`, seen, close: () => server.close() };
}

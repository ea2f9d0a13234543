import { once } from "node:events";
import { createServer, type IncomingMessage, ServerResponse } from "node:http";
import type { AddressInfo, Socket } from "node:net";
import { pipeline } from "node:stream/promises";
import { SetupError } from "@flyte-apps/shared";
import { endToEnd, forward, rawHead } from "./proxy.ts";
import { addressee, Refusal } from "./refusal.ts";
import type { Audience, Router } from "./router.ts";

export interface Gateway {
  port: number;
  close(): Promise<void>;
}

export async function startGateway(port: number, audience: Audience, router: Router): Promise<Gateway> {
  const sockets = new Set<Socket>();
  const server = createServer(
    { requestTimeout: 0 },
    (request, response) => void serve(router, audience, request, response),
  );
  server.on("connection", (socket) => sockets.add(socket.on("close", () => sockets.delete(socket))));
  server.on("upgrade", (request, _, head) => {
    const { socket } = request;
    socket.on("error", () => socket.destroy()).unshift(head);
    // Carries any answer but 101, after which the connection is of no more use.
    const response = new ServerResponse(request).on("finish", () => socket.destroySoon());
    response.shouldKeepAlive = false;
    try {
      response.assignSocket(socket);
    } catch {
      // The client sent this before its earlier request was answered.
      return socket.destroy();
    }
    void serve(router, audience, request, response, socket);
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch((cause) => {
    throw new SetupError(`The gateway cannot listen on port ${port} (${cause.code}). Pass another --gateway-port.`, {
      cause,
    });
  });
  return {
    port: (server.address() as AddressInfo).port,
    async close() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
}

/** As in Knative, the timeout runs until the app begins to answer, so streams and WebSockets may last longer. */
async function serve(
  router: Router,
  audience: Audience,
  request: IncomingMessage,
  response: ServerResponse,
  upgraded?: Socket,
) {
  const done = new AbortController();
  response.on("close", () => done.abort());
  let timer: NodeJS.Timeout | undefined;
  try {
    const name = addressee(request.headers);
    timer = setTimeout(
      () => done.abort(new Refusal(504, "The app did not answer in time.")),
      router.timeoutMs(name, audience),
    );
    const upstream = forward(
      request,
      await router.acquire(name, audience, done.signal),
      Boolean(upgraded),
      done.signal,
    );
    const answered = new Promise<[IncomingMessage, Socket?, Buffer?]>((resolve, reject) => {
      upstream.on("error", reject).on("response", (answer) => resolve([answer]));
      if (upgraded) upstream.on("upgrade", (...answer) => resolve(answer));
    });
    if (upgraded) upstream.end();
    else request.pipe(upstream);
    const [answer, appSocket, head] = await answered;
    clearTimeout(timer);
    if (upgraded && appSocket) {
      upgraded.write(rawHead(answer), "latin1");
      appSocket.unshift(head);
      await Promise.all([pipeline(upgraded, appSocket), pipeline(appSocket, upgraded)]);
    } else {
      response.writeHead(answer.statusCode ?? 502, endToEnd(answer.headers)).flushHeaders();
      await pipeline(answer, response);
    }
  } catch (error) {
    const refusal = [done.signal.reason, error].find((cause) => cause instanceof Refusal);
    const { status, message } = refusal ?? new Refusal(502, "The app closed the connection without an answer.");
    if (response.headersSent || upgraded?.bytesWritten) response.destroy();
    else response.writeHead(status, { "content-type": "text/plain; charset=utf-8" }).end(`${message}\n`);
  } finally {
    clearTimeout(timer);
    done.abort();
  }
}

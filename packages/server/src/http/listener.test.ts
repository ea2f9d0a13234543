import { once } from "node:events";
import http2 from "node:http2";
import net from "node:net";
import { text } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { createLogger } from "../telemetry/logger.ts";
import { sendText } from "./handler.ts";
import { listen } from "./listener.ts";

test("idle connections of both protocols end after keepAliveTimeout", async ({ onTestFinished }) => {
  const { port, close } = await listen({
    port: 0,
    host: "127.0.0.1",
    keepAliveTimeout: 1000,
    logger: createLogger("silent"),
    onRequest: (_, response) => sendText(response, 200, "ok"),
  });
  onTestFinished(() => close(0));
  const socket = net.connect(port, "127.0.0.1");
  socket.write("GET / HTTP/1.1\r\nHost: a\r\n\r\n");
  const session = http2.connect(`http://127.0.0.1:${port}`);
  const [h1, h2] = await Promise.all([text(socket), text(session.request()), once(session, "close")]);
  expect(h1).toContain("Keep-Alive: timeout=1\r\n");
  expect(h2).toBe("ok\n");
});

test("hangs up on connections that are silent, half-sent or not HTTP", async ({ onTestFinished }) => {
  const { port, close } = await listen({
    port: 0,
    host: "127.0.0.1",
    keepAliveTimeout: 75_000,
    greetingMs: 200,
    logger: createLogger("silent"),
    onRequest: (_, response) => sendText(response, 200, "ok"),
  });
  onTestFinished(() => close(0));
  const preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n";
  const openings = ["", "PO", "POST / HTTP/1.1\r\nhost: loc", "PRI * HT", preface, `${preface}no frame`, "\0\0\0\0\0"];
  const sockets = openings.map((opening) => {
    const socket = net.connect(port, "127.0.0.1").on("error", () => {});
    socket.resume().write(opening);
    return socket;
  });
  await vi.waitFor(() => expect(openings.filter((_, index) => !sockets[index].closed)).toEqual([]), { timeout: 9000 });
});

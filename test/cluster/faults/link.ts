import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";

/** A TCP hop that deals connections out to `ports` in turn, as a Service does, and passes over those that refuse. */
export async function startLink(ports: number[]) {
  const sockets = new Set<Socket>();
  const stalls = new Set<() => void>();
  let state: "up" | "stalled" | "down" = "up";
  let turn = 0;

  function track(socket: Socket): Socket {
    sockets.add(socket);
    return socket.on("error", () => {}).on("close", () => sockets.delete(socket));
  }

  async function reach(): Promise<Socket | undefined> {
    const first = turn++;
    for (const offset of ports.keys()) {
      const socket = track(connect({ port: ports[(first + offset) % ports.length], host: "127.0.0.1", noDelay: true }));
      if (await once(socket, "connect").catch(() => false)) return socket;
    }
  }

  const server = createServer({ noDelay: true }, async (client) => {
    track(client);
    const backend = state === "up" ? await reach() : undefined;
    if (state === "stalled") return void client.resume();
    if (!backend || client.destroyed || state === "down") {
      backend?.destroy();
      return void client.destroy();
    }
    const hangUp = () => {
      stalls.delete(stall);
      client.destroySoon();
      backend.destroySoon();
    };
    const stall = () => {
      for (const socket of [client, backend]) socket.off("close", hangUp).unpipe().resume();
    };
    stalls.add(stall);
    client.on("close", hangUp).pipe(backend).on("close", hangUp).pipe(client);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  function cut() {
    state = "down";
    for (const socket of sockets) socket.destroy();
  }

  return {
    port: (server.address() as AddressInfo).port,
    /** Swallows all bytes and closes nothing. Connections that it catches stay dead after `mend`. */
    stall() {
      state = "stalled";
      for (const stall of stalls) stall();
      stalls.clear();
    },
    cut,
    mend() {
      state = "up";
    },
    close() {
      cut();
      server.close();
    },
  };
}

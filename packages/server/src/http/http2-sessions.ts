import type { Http2ServerRequest, ServerHttp2Session } from "node:http2";

/** Longer than a client that was just answered needs to send its next request. */
const QUIET_MS = 250;
const MAX_HOLD_MS = 3000;

interface Activity {
  streams: number;
  lastAt: number;
  /** Requests that wait for the session's GOAWAY. */
  held: (() => void)[];
  awaitsPing?: boolean;
}

/** Ends HTTP/2 connections, which Node.js would keep for ever, even one that never finished its greeting. */
export class Http2Sessions {
  readonly #sessions = new Map<ServerHttp2Session, Activity>();
  #closingSince: number | undefined;

  adopt(session: ServerHttp2Session, greetingMs: number, idleMs: number): void {
    const activity: Activity = { streams: 0, lastAt: performance.now(), held: [] };
    const greeting = setTimeout(() => session.destroy(), greetingMs);
    const idle = setTimeout(() => activity.streams === 0 && session.destroy(), idleMs);
    const count = (change: number) => {
      activity.streams += change;
      activity.lastAt = performance.now();
      if (activity.streams === 0) idle.refresh();
    };
    const onStreamClose = () => count(-1);
    this.#sessions.set(session, activity);
    session.once("remoteSettings", () => clearTimeout(greeting));
    session.on("stream", (stream) => {
      count(1);
      stream.once("close", onStreamClose);
    });
    session.once("close", () => {
      this.#sessions.delete(session);
      clearTimeout(greeting);
      clearTimeout(idle);
    });
  }

  /** Serves a request now, or while the server closes, as soon as its connection has been told so. */
  admit(request: Http2ServerRequest, serve: () => void): void {
    const session = request.stream.session as ServerHttp2Session | undefined;
    const activity = this.#closingSince !== undefined && session && !session.closed && this.#sessions.get(session);
    if (activity) activity.held.push(serve);
    else serve();
  }

  /**
   * Call it repeatedly at shutdown. A request that is on its way while we send GOAWAY is refused, and Node.js cannot
   * warn a client beforehand. So new requests are held: a client that waits for their answers soon sends no more, and
   * the GOAWAY goes then.
   */
  closeQuietOnes(): void {
    const now = performance.now();
    this.#closingSince ??= now;
    const isOverdue = now - this.#closingSince > MAX_HOLD_MS;
    for (const [session, activity] of this.#sessions) {
      if (session.closed || session.destroyed) continue;
      const { lastAt, streams, held } = activity;
      const close = () => {
        session.close();
        for (const serve of held.splice(0)) serve();
      };
      if (isOverdue) close();
      // While a call is being served, its answer may lead the client to send another at any moment.
      if (isOverdue || activity.awaitsPing || streams > held.length || now - lastAt < QUIET_MS) continue;
      // A client that is short of CPU seems quiet too. Any request that it has queued arrives before its answer to a ping.
      activity.awaitsPing = true;
      session.ping(() => {
        activity.awaitsPing = false;
        if (activity.lastAt === lastAt) close();
      });
    }
  }
}

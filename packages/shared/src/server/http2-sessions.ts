import type { Http2ServerRequest, ServerHttp2Session } from "node:http2";

/** Longer than a client that was just answered needs to send its next request. */
const QUIET_MS = 250;
const MAX_HOLD_MS = 2000;

interface Activity {
  streams: number;
  lastAt: number;
  /** Requests that wait for the session's GOAWAY. */
  held: (() => void)[];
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
   * Call it repeatedly at shutdown. A request that crosses a GOAWAY is refused, and Node.js cannot announce one
   * beforehand. So answers are held until the clients that wait for them fall quiet, and the GOAWAY goes then.
   */
  closeQuietOnes(): void {
    const now = performance.now();
    this.#closingSince ??= now;
    const waited = now - this.#closingSince;
    for (const [session, { lastAt, held }] of this.#sessions) {
      if (now - lastAt < QUIET_MS && waited < MAX_HOLD_MS) continue;
      session.close();
      for (const serve of held.splice(0)) serve();
    }
  }
}

import { LRUCache } from "lru-cache";
import type { Destination } from "../upstream/host-index.ts";
import type { Identity } from "./app-headers.ts";
import { readCookie, setCookie } from "./cookies.ts";
import type { Sealer } from "./sealer.ts";

/** A session lives in its cookie. It says that a person had a right to one app, at one host, when they signed in. */
export class Sessions {
  readonly #sealer: Sealer;
  readonly #lifetimeMs: number;
  /** Opening a cookie costs more than all the rest of a check. */
  readonly #opened = new LRUCache<string, Identity & { exp: number }>({ max: 20_000 });

  constructor(sealer: Sealer, lifetimeMs: number) {
    this.#sealer = sealer;
    this.#lifetimeMs = lifetimeMs;
  }

  /** Resolves to a value for Set-Cookie. */
  async begin(app: Destination, identity: Identity): Promise<string> {
    const sealed = await this.#sealer.seal(purposeAt(app), identity, this.#lifetimeMs);
    return setCookie("session", sealed, this.#lifetimeMs);
  }

  async find(app: Destination, cookies: string | undefined): Promise<Identity | undefined> {
    const sealed = readCookie(cookies, "session");
    if (!sealed) return undefined;
    const key = `${purposeAt(app)} ${sealed}`;
    let session = this.#opened.get(key);
    if (!session) {
      session = await this.#sealer.open<Identity>(purposeAt(app), sealed);
      if (session) this.#opened.set(key, session);
    }
    return session && session.exp * 1000 > Date.now() ? session : undefined;
  }
}

function purposeAt({ host, uid }: Destination): string {
  return `session ${host} ${uid}`;
}

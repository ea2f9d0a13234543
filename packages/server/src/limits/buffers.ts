import { Code, ConnectError, createContextKey } from "@connectrpc/connect";
import { FairShare, type Holding } from "./fair-share.ts";

/** For a stream's handler to say how many bytes it keeps for a caller who has yet to read them. */
export const backlogKey = createContextKey<Holding>({ resize() {} });

/** The memory that calls hold: requests from their first byte, and answers until the caller has read them. */
export class Buffers {
  readonly #bytes: FairShare;

  constructor(megabytes: number) {
    this.#bytes = new FairShare(megabytes * 2 ** 20);
  }

  get usedBytes(): number {
    return this.#bytes.used;
  }

  /** `end` must let go of the bytes. */
  open(caller: string, end: (reason: ConnectError) => void): Holding {
    return this.#bytes.open(caller, () => {
      const full = `calls hold all ${this.#bytes.total / 2 ** 20} MiB that this server has for them`;
      const message = `${full} (apps.server.maxBufferedMegabytes), and yours hold the most; send fewer at once, and read their answers`;
      end(new ConnectError(message, Code.ResourceExhausted));
    });
  }
}

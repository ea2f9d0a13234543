import { ConnectError } from "@connectrpc/connect";

/** Gathers what is wrong with a document, so that its author hears of everything at once. */
export class Mistakes {
  readonly messages: string[] = [];

  /** What `read` returns. If it refuses its input, that is noted and the result is undefined. */
  attempt<T>(read: () => T): T | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof ConnectError)) throw error;
      this.messages.push(error.rawMessage);
    }
  }
}

import { AsyncLocalStorage } from "node:async_hooks";

/** What a command uses of its process. */
export type Host = Pick<NodeJS.Process, "argv" | "env" | "stdin" | "stdout" | "stderr" | "exitCode">;

const hosts = new AsyncLocalStorage<Host>();

export function host(): Host {
  return hosts.getStore() ?? process;
}

/** Runs a command with arguments and streams of its own, so that tests can run many in one process. */
export function withHost<T>(other: Host, run: () => T): T {
  return hosts.run(other, run);
}

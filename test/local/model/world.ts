import { setMaxListeners } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Code } from "@connectrpc/connect";
import { MemoryCluster } from "@flyte-apps/local-cluster";
import { expect, vi } from "vitest";
import { CheckedClient, type WriteKind } from "../../cluster/faults/checked-client.ts";
import { Ledger, stepOf } from "../../cluster/faults/ledger.ts";
import { laggingReplica, steeredControlPlane } from "./planes.ts";

export const NAMES = ["a", "b"];
export type World = Awaited<ReturnType<typeof startWorld>>;

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 10_000, interval: 5 });

/** Two planes of each kind over one cluster. Calls run in the background, so they overlap what follows them. */
export async function startWorld() {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const cluster = new MemoryCluster({ namespace: "flyte" });
  const replicas = [laggingReplica(cluster), laggingReplica(cluster)];
  await eventually(() => expect(replicas.map((replica) => replica.unreadyReason())).toEqual([undefined, undefined]));
  const planes = [steeredControlPlane(replicas, stop.signal), steeredControlPlane(replicas, stop.signal)];
  const ledger = new Ledger(NAMES);
  const clients = planes.map(({ apps }) => new CheckedClient(apps, ledger, "p"));
  const reads: Promise<unknown>[] = [];
  const writes = new Map<string, Promise<void>>();
  const watches = clients.map(() => ({ abort: new AbortController(), isOpen: false }));

  async function succeeds(call: Promise<unknown>): Promise<boolean> {
    const failure = await call.then(
      () => undefined,
      (error) => error,
    );
    if (failure && ![Code.Unavailable, Code.Canceled].includes(failure.code)) ledger.violations.push(String(failure));
    return !failure;
  }

  function watch(plane: number): void {
    watches[plane].abort.abort();
    const opened = { abort: new AbortController(), isOpen: true };
    watches[plane] = opened;
    void succeeds(clients[plane].watch(opened.abort.signal)).then(() => Object.assign(opened, { isOpen: false }));
  }

  function mend(): void {
    for (const { events } of replicas) events.allow();
    for (const { link } of planes) {
      link.mishaps.length = 0;
      for (const gate of [link.slowAnswers, link.feedDials, link.feedMessages]) gate.allow();
    }
  }

  return {
    replicas,
    planes,
    watch,
    get: (plane: number, name: string) => reads.push(succeeds(clients[plane].get(name))),
    list: (plane: number) => reads.push(succeeds(clients[plane].list())),
    /** An app has one writer, who repeats each write until it is acknowledged. */
    write(plane: number, name: string, kind: WriteKind) {
      if (writes.has(name)) return;
      const step = ledger.begin(name, kind !== "delete");
      const insist = async () => {
        while (!stop.signal.aborted && !(await succeeds(clients[plane].write(name, kind, step)))) await sleep(5);
        writes.delete(name);
      };
      writes.set(name, insist());
    },
    /** Lets all run that waits on no timer or gate. */
    async settle() {
      for (let turn = 0; turn < 5; turn++) await nextTurn();
    },
    async verify() {
      mend();
      await Promise.all([...writes.values(), ...reads]);
      expect(ledger.violations).toEqual([]);
      await eventually(async () => {
        for (const [plane, client] of clients.entries()) {
          if (!watches[plane].isOpen) watch(plane);
          for (const name of NAMES) {
            expect(stepOf(await client.get(name)), `Get of ${name}`).toBe(ledger.latest(name));
            expect(stepOf(client.watched.get(name)), `Watch of ${name}`).toBe(ledger.latest(name));
          }
        }
      });
      expect(ledger.violations).toEqual([]);
    },
    async [Symbol.asyncDispose]() {
      stop.abort();
      for (const { abort } of watches) abort.abort();
      await Promise.all([...planes.map(({ stopped }) => stopped), ...replicas.map((replica) => replica.close())]);
    },
  };
}

import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { fromBinary } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { SpecSchema } from "@flyte-apps/shared/api";
import { expect } from "vitest";
import { CheckedClient, type WriteKind } from "./checked-client.ts";
import { Ledger, stepOf } from "./ledger.ts";
import { eventually, knativePathOf, type Rig } from "./rig.ts";

/** Each app's writes, repeated. Mostly stopped apps, which are cached at once and cost no process. */
const SCRIPTS: Record<string, WriteKind[]> = {
  running: ["run"],
  stopped: ["stop"],
  recreated: ["stop", "stop", "stop", "delete"],
};
const WRITE_PAUSE_MS = 150;
const READ_PAUSE_MS = 25;
/** The longest limit in docs/consistency.md, so that only a hang trips it. */
const HUNG_MS = 30_000;

export type Load = ReturnType<typeof startLoad>;

/** Writers, readers and watchers on both control planes. */
export function startLoad(rig: Rig) {
  const project = `p${randomUUID().slice(0, 8)}`;
  const ledger = new Ledger(Object.keys(SCRIPTS));
  const clients = rig.apis.map(({ apps }) => new CheckedClient(apps, ledger, project));
  const tally = { answered: 0, unavailable: 0, slowestMs: 0 };
  const successes: number[] = [];
  const closed = new AbortController();
  let finishing = false;

  /** Whether the call succeeded. Only a control plane that is down may fail in another way than Unavailable. */
  async function attempt(plane: number, call: (client: CheckedClient) => Promise<unknown>): Promise<boolean> {
    const wasUp = rig.controlPlanes[plane].isUp;
    try {
      await call(clients[plane]);
      tally.answered++;
      return true;
    } catch (error) {
      const isUp = wasUp && rig.controlPlanes[plane].isUp;
      if (error.isWireError && error.code === Code.Unavailable) tally.unavailable++;
      else if ((error.isWireError || isUp) && !closed.signal.aborted) ledger.violations.push(`a call got ${error}`);
      return false;
    }
  }

  async function timed(call: () => Promise<boolean>): Promise<boolean> {
    const started = performance.now();
    const succeeded = await call();
    tally.slowestMs = Math.max(tally.slowestMs, Math.round(performance.now() - started));
    return succeeded;
  }

  async function repeat(pauseMs: number, work: (round: number) => Promise<boolean>): Promise<void> {
    const worker = successes.push(0) - 1;
    for (let round = 0; !finishing; round++) {
      if (await work(round)) successes[worker]++;
      await sleep(pauseMs);
    }
  }

  /** Repeats a write until it is acknowledged, so that steps land in order, then reads it back at once. */
  async function write(name: string, round: number): Promise<boolean> {
    const kind = SCRIPTS[name][round % SCRIPTS[name].length];
    const step = ledger.begin(name, kind !== "delete");
    for (let turn = Math.floor(round / 3); !closed.signal.aborted; turn++) {
      const onPlane = (call) => timed(() => attempt(turn % 2, call));
      if (await onPlane((client) => client.write(name, kind, step))) return onPlane((client) => client.get(name));
      await sleep(WRITE_PAUSE_MS);
    }
    return false;
  }

  const workers = ledger.names.map((name) => repeat(WRITE_PAUSE_MS, (round) => write(name, round)));
  for (const plane of clients.keys()) {
    const read = (call) => timed(() => attempt(plane, call));
    workers.push(
      repeat(READ_PAUSE_MS, (round) => read((client) => client.get(ledger.names[round % ledger.names.length]))),
      repeat(10 * READ_PAUSE_MS, () => read((client) => client.list())),
    );
  }
  const watchers = clients.map(async (_, plane) => {
    while (!closed.signal.aborted) {
      await attempt(plane, (client) => client.watch(closed.signal));
      await sleep(WRITE_PAUSE_MS);
    }
  });

  async function storedSteps() {
    const { items } = await rig.kube.request(
      "GET",
      `${knativePathOf(project)}/services?labelSelector=flyte.org/project=${project}`,
    );
    const specOf = ({ annotations }) => fromBinary(SpecSchema, Buffer.from(annotations["flyte.org/spec"], "base64"));
    return Object.fromEntries(
      items.map(({ metadata }) => [metadata.labels["flyte.org/app-name"], stepOf({ spec: specOf(metadata) })]),
    );
  }

  return {
    project,
    clients,
    tally,
    /** Waits until every writer and reader has had several more successes. */
    async flows() {
      const before = [...successes];
      await eventually(() =>
        expect(successes.map((count, worker) => count - before[worker] >= 4)).not.toContain(false),
      );
    },
    /** Waits until some more calls have been refused. */
    async fails() {
      const before = tally.unavailable;
      await eventually(() => expect(tally.unavailable).toBeGreaterThan(before + 2));
    },
    /** Lets the last writes finish, and compares Kubernetes, Get, List and the watchers with the ledger. */
    async verify() {
      finishing = true;
      await Promise.all(workers);
      expect(ledger.violations).toEqual([]);
      const written = Object.fromEntries(ledger.names.map((name) => [name, ledger.latest(name)]));
      expect(await storedSteps()).toEqual(written);
      await eventually(async () => {
        for (const client of clients) {
          const listed = await client.list();
          expect(Object.fromEntries([...listed].map(([name, app]) => [name, stepOf(app)]))).toEqual(written);
          expect(client.watched).toEqual(listed);
          for (const name of ledger.names) expect(await client.get(name)).toEqual(listed.get(name));
        }
      });
      expect(ledger.violations).toEqual([]);
      expect(tally.slowestMs).toBeLessThan(HUNG_MS);
    },
    async [Symbol.asyncDispose]() {
      finishing = true;
      closed.abort();
      await Promise.all([...workers, ...watchers]);
      await rig.kube.request("DELETE", `${knativePathOf(project)}/services?labelSelector=flyte.org/project=${project}`);
    },
  };
}

import { setTimeout as sleep } from "node:timers/promises";

const probe = `process.on("SIGUSR2", () => {
  gc(); gc();
  const { heapUsed, external } = process.memoryUsage();
  console.log("live bytes", performance.now(), heapUsed + external);
})`;

/** The environment for a server that `liveBytes` is to ask. */
export const HEAP_PROBE = { NODE_OPTIONS: `--expose-gc --import=data:text/javascript,${encodeURIComponent(probe)}` };

/** What a server's heap and buffers hold after a full collection. */
export async function liveBytes(server): Promise<number> {
  const last = () =>
    server
      .output()
      .match(/^live bytes .*\n/gm)
      ?.at(-1);
  const before = last();
  process.kill(server.pid, "SIGUSR2");
  while (!last() || last() === before) await sleep(50);
  return Number(last().split(" ").at(-1));
}

import { setTimeout as sleep } from "node:timers/promises";
import { benchApp, idOf, NEXT_GENERATION } from "./fleet.ts";
import { liveBytes } from "./heap.ts";
import { options } from "./options.ts";
import { report, residentMegabytes } from "./stats.ts";

/** V8 gives back what a start took after some 100 s without work. */
const IDLE_MS = 130_000;
const CYCLE_MS = 400;
const SAMPLES = 6;

export async function memory({ large }): Promise<void> {
  const { controlPlane, dataPlane, count, tenants } = await large();
  const resident = () => [controlPlane, dataPlane].map(({ pid }) => residentMegabytes(pid));
  const [controlAtStart, dataAtStart] = resident();
  await sleep(IDLE_MS);
  const [control, data] = resident();
  report(
    `Control plane, with ${count} apps: just started; idle`,
    `${controlAtStart} MB; ${control} MB`,
    "idle, at most 120",
    control <= 120,
  );
  report(
    `Data plane, with ${count} apps, Revisions and Pods in ${tenants} tenants: just started; idle`,
    `${dataAtStart} MB; ${data} MB`,
    "at most 400",
    Math.max(dataAtStart, data) <= 400,
  );
}

/** Apps are updated, deleted and created under new names, while clients read them and watchers come and go. */
export async function churn({ small }): Promise<void> {
  const { controlPlane: plane, dataPlane, fleet, count } = await small();
  let cycles = 0;
  async function replaceOldest() {
    const index = (cycles % count) + Math.floor(cycles / count) * NEXT_GENERATION;
    cycles++;
    const leave = new AbortController();
    const target = index % 10 === 0 ? {} : { case: "appId", value: idOf(index) };
    await plane.apps.watch({ target }, { signal: leave.signal })[Symbol.asyncIterator]().next();
    await plane.get(idOf(index));
    await plane.apps.update({ app: benchApp(idOf(index), `cycle ${cycles}`) });
    if (index % 10 === 0) await plane.apps.list({});
    await plane.apps.delete({ appId: idOf(index) });
    await fleet.remove(index);
    await fleet.add(index + NEXT_GENERATION);
    leave.abort();
  }
  const samples = [];
  while (samples.length < SAMPLES) {
    const until = performance.now() + (options.churnMinutes * 60_000) / SAMPLES;
    while (performance.now() < until) await Promise.all([replaceOldest(), sleep(CYCLE_MS)]);
    samples.push(await Promise.all([plane, dataPlane].map(liveBytes)));
  }
  for (const [column, name] of ["control plane", "data plane"].entries()) {
    const values = samples.map((sample) => sample[column] / 1e6);
    report(
      `Live heap through ${options.churnMinutes} minutes of churn (${cycles} apps replaced): ${name}`,
      `${values.map((value) => value.toFixed(1)).join(", ")} MB`,
      "the last within 5% of the second",
      values.at(-1) <= values[1] * 1.05,
    );
  }
}

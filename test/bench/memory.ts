import { setTimeout as sleep } from "node:timers/promises";
import { benchApp, idOf } from "./fleet.ts";
import { median, report, residentMegabytes } from "./stats.ts";

const IDLE_MS = 20_000;
const CHURN_MINUTES = 5;
const FIRST_CHURNED = 1000;

export async function memory({ large }): Promise<void> {
  await sleep(IDLE_MS);
  const [control, data] = [large.controlPlane, large.dataPlane].map(({ pid }) => residentMegabytes(pid));
  report("Control plane, idle with 10,000 apps", `${control} MB`, "at most 120", control <= 120);
  report("Data plane, with 10,000 apps, Revisions and Pods", `${data} MB`, "at most 400", data <= 400);
}

/** Apps are deleted, created and updated, while clients read them and watchers come and go. */
export async function churn({ large }): Promise<void> {
  const { controlPlane: plane, dataPlane, fleet } = large;
  const deadline = performance.now() + CHURN_MINUTES * 60_000;
  let cycles = 0;
  async function work() {
    while (performance.now() < deadline) {
      const index = FIRST_CHURNED + (cycles++ % 9000);
      const leave = new AbortController();
      await plane.apps
        .watch({ target: { case: "appId", value: idOf(index) } }, { signal: leave.signal })
        [Symbol.asyncIterator]()
        .next();
      await plane.apps.update({ app: benchApp(idOf(index), `cycle ${cycles}`) });
      await plane.get(idOf(index));
      if (index % 10 === 0) await plane.apps.list({});
      await plane.apps.delete({ appId: idOf(index) });
      await fleet.remove(index);
      await fleet.add(index);
      leave.abort();
    }
  }
  const samples = [];
  const sampler = setInterval(() => samples.push([plane, dataPlane].map(({ pid }) => residentMegabytes(pid))), 2000);
  await Promise.all(Array.from({ length: 4 }, work));
  clearInterval(sampler);

  const perMinute = Math.floor(samples.length / CHURN_MINUTES);
  for (const [column, name] of ["Control plane", "Data plane"].entries()) {
    const values = samples.map((sample) => sample[column]);
    const minutes = Array.from({ length: CHURN_MINUTES }, (_, minute) =>
      median(values.slice(minute * perMinute, (minute + 1) * perMinute)),
    );
    const figure = `${minutes.join(", ")} MB by minute; peak ${Math.max(...values)}`;
    report(
      `${name} through ${cycles} apps' replacement`,
      figure,
      "last minute within 10% of the second",
      minutes.at(-1) <= minutes[1] * 1.1,
    );
  }
}

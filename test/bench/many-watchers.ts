import { once } from "node:events";
import { constants, setPriority } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { create, toBinary } from "@bufbuild/protobuf";
import { envelope } from "@flyte-apps/server";
import { WatchRequestSchema } from "@flyte-apps/shared/api";
import { benchApp, idOf } from "./fleet.ts";
import { liveBytes } from "./heap.ts";
import { options } from "./options.ts";
import { base64, getRequests, LOAD_CORE, pin, rateOf, SERVER_CORE, startHelper } from "./processes.ts";
import { compare, report, reportRatio, residentMegabytes } from "./stats.ts";

const WATCHERS = 5000;
/** These also pay for compiling the code that all of them use. */
const FIRST_WATCHERS = 1000;
const [WATCHED, UNWATCHED] = [idOf(3), idOf(4)];

export async function manyWatchers({ small }): Promise<void> {
  const installation = await small();
  const upstreamStreams = async () =>
    Number(
      /^flyte_apps_open_streams (\d+)/m.exec(await (await fetch(`${installation.dataPlane.url}/metrics`)).text())[1],
    );
  const without = await installation.addControlPlane();
  const streamsOfOthers = await upstreamStreams();
  const plane = await installation.addControlPlane();
  const request = create(WatchRequestSchema, { target: { case: "appId", value: WATCHED } });
  const body = base64(envelope(0, toBinary(WatchRequestSchema, request)));
  const children = [];
  async function watch(count) {
    const { child } = await startHelper("watchers", JSON.stringify({ port: plane.port, count, body }), LOAD_CORE);
    // It shares the load generator's core, and stands for other machines.
    setPriority(child.pid, constants.priority.PRIORITY_LOW);
    children.push(child);
    const live = await liveBytes(plane);
    await sleep(1000);
    return [residentMegabytes(plane.pid) * 1000, live / 1000];
  }
  const [before, after] = [await watch(FIRST_WATCHERS), await watch(WATCHERS - FIRST_WATCHERS)];
  const [resident, live] = after.map((kilobytes, at) => (kilobytes - before[at]) / (WATCHERS - FIRST_WATCHERS));
  report(
    "One more open stream",
    `${resident.toFixed(0)} KB resident, ${live.toFixed(0)} KB of live heap`,
    "at most 30 KB",
    resident <= 30,
  );
  for (const { pid } of [plane, without]) pin(pid, SERVER_CORE);
  const streams = (await upstreamStreams()) - streamsOfOthers;
  report("5,000 watchers: upstream streams", String(streams), "1", streams === 1);

  let changes = 0;
  const change = (id, text = `change ${++changes}`) =>
    installation.controlPlane.apps.create({ app: benchApp(id, text) });
  const { binary } = getRequests(idOf(0));
  async function rateWhileChanging(server, id) {
    const writes = [];
    const timer = setInterval(() => writes.push(change(id)), 100);
    const rate = await rateOf(server, binary, 2 * options.turnMs);
    clearInterval(timer);
    await Promise.all(writes);
    // The other control plane shares this one's core, so it is measured only once the events are out.
    await settle(`settled after ${changes} changes and ${rate}`);
    return rate;
  }
  for (const server of [plane, without]) await rateOf(server, binary);
  const [ratio, busy, quiet] = await compare(
    options.rounds,
    () => rateWhileChanging(plane, WATCHED),
    () => rateWhileChanging(without, UNWATCHED),
  );
  const figure = `${ratio.toFixed(2)} (${busy} and ${quiet} a second)`;
  reportRatio("5,000 watchers, each sent 10 changes a second: cached Get against none", { ratio, figure }, 0.7);

  async function settle(text) {
    await change(WATCHED, text);
    const started = performance.now();
    let seen = 0;
    while (seen < WATCHERS && performance.now() - started < 120_000) {
      await sleep(100);
      for (const child of children) child.send(text);
      const [[first], [rest]] = await Promise.all(children.map((child) => once(child, "message")));
      seen = first + rest;
    }
    return [seen, Math.round(performance.now() - started)];
  }
  for (let burst = 0; burst < 20; burst++) await change(WATCHED);
  const [seen, ms] = await settle("the final state");
  report(
    "5,000 watchers: saw the final state after a burst of 20",
    `${seen}, within ${ms} ms; control plane at ${residentMegabytes(plane.pid)} MB`,
    "all",
    seen === WATCHERS,
  );
  for (const child of children) child.disconnect();
  await Promise.all([plane.stop(), without.stop()]);
}

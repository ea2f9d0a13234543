import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { create, toBinary } from "@bufbuild/protobuf";
import { encodeEnvelope } from "@connectrpc/connect/protocol";
import { WatchRequestSchema } from "@flyte-apps/shared/api";
import { benchApp, idOf } from "./fleet.ts";
import { base64, getRate, getRequests, LOAD_CORE, pin, SERVER_CORE, startHelper } from "./processes.ts";
import { compare, report, residentMegabytes } from "./stats.ts";

const WATCHERS = 5000;
const WATCHED = idOf(300);

export async function manyWatchers({ large }): Promise<void> {
  const upstreamStreams = async () =>
    Number(/^flyte_apps_open_streams (\d+)/m.exec(await (await fetch(`${large.dataPlane.url}/metrics`)).text())[1]);
  const without = await large.addControlPlane();
  const streamsOfOthers = await upstreamStreams();
  const plane = await large.addControlPlane();
  const request = create(WatchRequestSchema, { target: { case: "appId", value: WATCHED } });
  const body = base64(encodeEnvelope(0, toBinary(WatchRequestSchema, request)));
  const { child } = await startHelper(
    "watchers",
    JSON.stringify({ port: plane.port, count: WATCHERS, body }),
    LOAD_CORE,
  );
  for (const { pid } of [plane, without]) pin(pid, SERVER_CORE);
  const streams = (await upstreamStreams()) - streamsOfOthers;
  report("5,000 watchers: upstream streams", String(streams), "1", streams === 1);

  let changes = 0;
  const change = (text = `change ${++changes}`) => large.controlPlane.apps.create({ app: benchApp(WATCHED, text) });
  const { binary } = getRequests(idOf(0));
  async function rateWhileChanging(everyMs) {
    const writes = [];
    const timer = everyMs && setInterval(() => writes.push(change()), everyMs);
    const rate = await getRate(plane.port, binary, 3000);
    clearInterval(timer);
    await Promise.all(writes);
    // The other control plane shares this one's core, so it is measured only once the events are out.
    await settle(`settled after ${changes} changes and ${rate}`);
    return rate;
  }
  for (const [name, everyMs] of [
    ["idle", 0],
    ["all sent a change every second", 1000],
    ["all sent 10 changes a second", 100],
  ]) {
    const [ratio, busy, quiet] = await compare(
      3,
      () => rateWhileChanging(everyMs),
      () => getRate(without.port, binary, 2000),
    );
    const figure = `${ratio.toFixed(2)} of its rate (${busy} and ${quiet} a second)`;
    report(`5,000 watchers, ${name}: cached Get`, figure, "at least 0.5", ratio >= 0.5);
  }

  async function settle(text) {
    await change(text);
    const started = performance.now();
    let seen = 0;
    while (seen < WATCHERS && performance.now() - started < 120_000) {
      await sleep(100);
      child.send(text);
      [seen] = await once(child, "message");
    }
    return [seen, Math.round(performance.now() - started)];
  }
  for (let burst = 0; burst < 20; burst++) await change();
  const [seen, ms] = await settle("the final state");
  report(
    "5,000 watchers: saw the final state after a burst of 20",
    `${seen}, within ${ms} ms; control plane at ${residentMegabytes(plane.pid)} MB`,
    "all",
    seen === WATCHERS,
  );
  child.disconnect();
  await Promise.all([plane.stop(), without.stop()]);
}

import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { ensureTools } from "../support/tools.ts";
import { benchApp, idOf } from "./fleet.ts";
import { report } from "./stats.ts";

const CALLS = 100;

export async function kubernetesRequests({ kubeconfig, small }): Promise<void> {
  // With no cache, every Get reaches the data plane.
  const plane = await (await small()).addControlPlane({ cacheTtl: "0" });
  const { kubectl } = await ensureTools();
  const flags = ["--kubeconfig", await kubeconfig(), "get", "--raw", "/metrics"];
  const metrics = async () => (await promisify(execFile)(kubectl, flags, { maxBuffer: 2 ** 26 })).stdout;

  /** By the API server's own count. Watches are left out: the informers renew theirs on a timer. */
  async function requestsPerCall(verbs: RegExp, call: (index: number) => Promise<unknown>) {
    const count = async () =>
      (await metrics())
        .split("\n")
        .filter((line) =>
          /^apiserver_request_total.*resource="(services|revisions|pods|events|controllerrevisions)",scope="(namespace|resource)"/.test(
            line,
          ),
        )
        .filter((line) => verbs.test(line) && !line.includes('group="",resource="services"'))
        .reduce((sum, line) => sum + Number(line.split(" ").at(-1)), 0);
    const before = await count();
    for (let index = 0; index < CALLS; index++) await call(index);
    return ((await count()) - before) / CALLS;
  }

  const [ANY, WRITES] = [/verb="(?!WATCH)/, /verb="(POST|PUT|PATCH|DELETE)/];
  const firstEvent = async (index) => {
    const leave = new AbortController();
    await plane.apps
      .watch({ target: { case: "appId", value: idOf(index) } }, { signal: leave.signal })
      [Symbol.asyncIterator]()
      .next();
    leave.abort();
  };
  const reads = [
    await requestsPerCall(ANY, (index) => plane.get(idOf(index))),
    await requestsPerCall(ANY, () => plane.apps.list({})),
    await requestsPerCall(ANY, firstEvent),
  ];
  report(
    "Kubernetes requests per Get, List, Watch",
    reads.join(", "),
    "0",
    reads.every((count) => count === 0),
  );
  const redeploy = (index) => plane.apps.create({ app: benchApp(idOf(index)) });
  // Other parts have changed some of these apps.
  await requestsPerCall(WRITES, redeploy);
  const writes = await requestsPerCall(WRITES, redeploy);
  report(
    "Kubernetes writes per unchanged deploy",
    `${writes}, of ${await requestsPerCall(ANY, redeploy)} requests`,
    "0",
    writes === 0,
  );
  await plane.stop();
}

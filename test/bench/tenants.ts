import { openWatches } from "./api-server-metrics.ts";
import { allowsListsFromCache, etcdVersion } from "./etcd-version.ts";
import { benchApp } from "./fleet.ts";
import { median, report } from "./stats.ts";

const NEW_TENANTS = 20;
const MAX_EXTRA_MS = 2000;

export async function watches(setting): Promise<void> {
  const installations = [await setting.small(), await setting.large()];
  const counts: number[] = [];
  for (const { kubeconfig, otherWatches } of installations) counts.push((await openWatches(kubeconfig)) - otherWatches);
  report(
    `The data plane's watches, with ${installations.map(({ tenants }) => tenants).join(" and ")} tenants`,
    counts.join(" and "),
    "the same",
    counts[0] > 0 && counts[0] === counts[1],
  );
}

/** The first deploy makes the tenant's namespace. The second is another new app, so it differs only in that. */
export async function firstDeploy({ large }): Promise<void> {
  if (!allowsListsFromCache(await etcdVersion())) {
    return report(
      "A tenant's first deploy",
      "not measured: put etcd 3.5.13 or later on PATH",
      "at most 2 s longer",
      false,
    );
  }
  const { controlPlane, count, tenants } = await large();
  async function timeDeploy(project: string, name: string) {
    const started = performance.now();
    await controlPlane.apps.create({ app: benchApp({ project, domain: "dev", name }) });
    return performance.now() - started;
  }
  const pairs: number[][] = [];
  while (pairs.length < NEW_TENANTS) {
    const project = `new-${pairs.length}`;
    pairs.push([await timeDeploy(project, "first"), await timeDeploy(project, "second")]);
  }
  const extras = pairs.map(([first, second]) => first - second);
  const [first, second] = [0, 1].map((column) => Math.round(median(pairs.map((pair) => pair[column]))));
  report(
    `A tenant's first deploy and its second, beside ${count} apps in ${tenants} tenants`,
    `${first} and ${second} ms; at worst ${Math.round(Math.max(...extras))} ms longer`,
    "at most 2 s longer",
    Math.max(...extras) <= MAX_EXTRA_MS,
  );
}

import { existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eventually, kservice, startCluster } from "../fixtures/harness.ts";
import { MemoryCluster } from "../store/memory-cluster.ts";
import { ConfigSources } from "./config-sources.ts";

const secret = (name, values) => ({
  metadata: { name },
  data: Object.fromEntries(Object.entries(values).map(([key, value]) => [key, btoa(value)])),
});

async function sourcesWith(values) {
  const cluster = new MemoryCluster({ namespace: "flyte" });
  await cluster.create("secrets", secret("s", values));
  return new ConfigSources(cluster);
}

test("an app waits for its Secret, reads it anew at each start, and leaves no file of it behind", async () => {
  const { cluster, pods, settled, ask, call, close, stateDir } = await startCluster();
  const container = {
    env: [{ name: "TOKEN", valueFrom: { secretKeyRef: { name: "s", key: "K" } } }],
    envFrom: [{ prefix: "ALL_", secretRef: { name: "s" } }],
    volumeMounts: [{ name: "v", mountPath: "/etc/flyte/secrets/k", subPath: "k" }],
  };
  const volumes = [{ name: "v", secret: { secretName: "s", items: [{ key: "K", path: "k" }] } }];
  await cluster.create("services", kservice("a", container, {}, { volumes }));
  await eventually(async () => expect(JSON.stringify(await pods("a"))).toContain("not found"));
  await cluster.create("secrets", secret("s", { K: "$(PORT)" }));
  await settled("a");
  const { env: first } = await ask("a");
  expect(first).toMatchObject({ TOKEN: "$(PORT)", ALL_K: "$(PORT)" });

  await cluster.update("secrets", secret("s", { K: "two" }));
  await call("a", { path: "/exit" });
  const { env: second } = await eventually(() => ask("a"));
  expect(readFileSync(join(second.FLYTE_SECRETS_DEFAULT_DIR, "k"), "utf8")).toBe("two");
  expect(existsSync(first.FLYTE_SECRETS_DEFAULT_DIR)).toBe(false);
  await close();
  expect(existsSync(second.FLYTE_SECRETS_DEFAULT_DIR)).toBe(false);

  expect(statSync(join(stateDir, "secrets/s.json")).mode & 0o777).toBe(0o600);
  expect((await (await startCluster({ stateDir })).ask("a")).env.TOKEN).toBe("two");
});

test.for([
  ["missing", "couldn't find key missing in Secret flyte/s"],
  ["nul", "key nul in Secret s holds binary data, which a variable cannot: mount it as a file"],
  ["latin1", "key latin1 in Secret s holds binary data, which a variable cannot: mount it as a file"],
])("the key %s makes no variable", async ([key, message]) => {
  const sources = await sourcesWith({ nul: "hunter2\0", latin1: "hunter2\xff" });
  await expect(sources.variable({ secretKeyRef: { name: "s", key } })).rejects.toMatchObject({ message });
});

test("what is optional may be missing", async () => {
  const sources = await sourcesWith({ empty: "" });
  const read = (name, key) => sources.variable({ secretKeyRef: { name, key, optional: true } });
  expect([await read("t", "k"), await read("s", "k"), await read("s", "empty")]).toEqual([undefined, undefined, ""]);
});

test.for([
  [{ secret: { secretName: "s" } }, ["/m/a", "/m/b"]],
  [{ secret: { secretName: "s", items: [{ key: "a", path: "../../x" }] } }, ["/m/x"]],
  [{ projected: { sources: [{ secret: { name: "s", items: [{ key: "b", path: "d/b" }] } }] } }, ["/m/d/b"]],
  [{ secret: { secretName: "t", optional: true } }, []],
  [{ emptyDir: {} }, []],
])("the volume %j holds %j", async ([volume, paths]) => {
  const sources = await sourcesWith({ a: "1", b: "2" });
  const mounts = await sources.mounts({ volumeMounts: [{ name: "v", mountPath: "/m/" }] }, [{ name: "v", ...volume }]);
  expect(mounts.flatMap(({ files }) => [...files.keys()])).toEqual(paths);
});

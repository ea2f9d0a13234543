import { join } from "node:path";
import { createClient } from "@connectrpc/connect";
import { checkLinks, dialUrl } from "@flyte-apps/control-plane";
import { HubStoreService } from "@flyte-apps/shared/gen/flyteapps/internal/v1/hub_pb";
import { expect, onTestFinished, test } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { PATIENCE } from "../support/fleet.ts";
import { startCluster, writeClusters } from "../support/linked-cluster.ts";
import { INTERNAL_TOKEN, launchControlPlane, scratchFolder } from "../support/servers.ts";

const HUB = { name: "home", baseDomain: "home.test", uploadsUrl: "" };

test("a link takes only its own token, and a hub only its own certificate", async () => {
  const [{ entry: east }, { entry: west }] = [await startCluster("east"), await startCluster("west")];
  const failureOf = async (entry) => (await checkLinks(writeClusters([entry]), HUB))[0].failure;
  expect(await failureOf(east)).toBeUndefined();
  for (const token of [west.token, INTERNAL_TOKEN])
    expect(await failureOf({ ...east, token })).toBe("the cluster east refuses the token of its entry");
  for (const ca of [west.ca, undefined])
    expect(await failureOf({ ...east, ca })).toMatch(/cannot be reached: .*certificate/);
  expect(await failureOf({ ...west, name: "east" })).toBe("what answers at its URL is the cluster west");
});

test("a link gives no secret's value out", async () => {
  const { entry } = await startCluster("east");
  const { transport, close } = dialUrl(entry.url, entry.ca)();
  onTestFinished(close);
  const headers = { authorization: `Bearer ${entry.token}` };
  await expect(createClient(HubStoreService, transport).readSecret({}, { headers })).rejects.toThrow("[unimplemented]");
});

test("a cluster with the hub's domain or without its bucket is named", async () => {
  const { entry } = await startCluster("east", HUB.baseDomain);
  const [{ mismatches }] = await checkLinks(writeClusters([entry]), { ...HUB, uploadsUrl: "s3://code/uploads/" });
  expect(mismatches).toEqual([
    expect.stringContaining("does not have the bucket"),
    expect.stringContaining("same internalApps.baseDomain"),
  ]);
});

test("a cluster joins by a file that appears, and a mistake in that file changes nothing", async () => {
  const [home, east] = [await startCluster("home"), await startCluster("east")];
  const clustersFile = join(scratchFolder(), "clusters.yaml");
  const hub = await launchControlPlane(home.url, { config: { apps: { clustersFile } } });
  onTestFinished(async () => void (await hub.stop()));
  const { apps } = connect(hub.url);
  const deploy = async (name) => {
    const { app } = await apps.create({ app: nodeApp({ project: "ml", domain: "dev", name }, { clusterPool: "gpu" }) });
    return app.status.assignedCluster;
  };
  await expect(deploy("a")).rejects.toThrow("the pools here are: default");
  writeClusters([east.entry], clustersFile);
  await expect.poll(() => deploy("a"), PATIENCE).toBe("east");

  writeClusters([{ ...east.entry, url: "http://east.test" }], clustersFile);
  await expect.poll(hub.output, PATIENCE).toContain("must be an https:// URL");
  expect(await deploy("b")).toBe("east");
});

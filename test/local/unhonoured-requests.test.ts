import { createClient } from "@connectrpc/connect";
import {
  AppLogsService,
  AppService,
  ClusterService,
  DataProxyService,
  ProjectService,
  SecretService,
} from "@flyte-apps/shared/api";
import { afterAll, beforeAll, expect, test } from "vitest";
import { outcomeOf } from "../support/access.ts";
import { PROTOCOLS } from "../support/client.ts";
import { type Launched, launchDev } from "../support/servers.ts";

const ID = { project: "p", domain: "d", name: "web" };
const VALUE = { case: "stringValue", value: "v" };
const UPLOAD = { ...ID, contentMd5: new Uint8Array(16) };
const named = (kind, name) => ({ case: kind, value: { name } });

let dev: Launched;
beforeAll(async () => {
  dev = await launchDev();
});
afterAll(() => dev.stop());

const client = (service) => createClient(service, PROTOCOLS["connect binary"]({ baseUrl: dev.url }));

test.for([
  ["selectCluster", "cluster_pool_id.name", ClusterService, { resource: named("clusterPoolId", "gpu") }],
  ["selectCluster", "cluster_id.name", ClusterService, { resource: named("clusterId", "east") }],
  ["list", "cluster_id.name", AppService, { filterBy: named("clusterId", "east") }],
  ["watch", "cluster_id.name", AppService, { target: named("clusterId", "east") }],
  [
    "list",
    "request.sort_by_fields.direction",
    AppService,
    { request: { sortByFields: [{ key: "name", direction: 7 }] } },
  ],
  ["tailLogs", "source", AppLogsService, { target: { case: "appId", value: ID }, source: 7 }],
  ["createSecret", "secret_spec.type", SecretService, { id: ID, secretSpec: { value: VALUE, type: 7 } }],
  ["listSecrets", "limit", SecretService, { limit: -1 }],
  ["listProjects", "sort_by.key", ProjectService, { sortBy: { key: "updated_at" } }],
  ["createUploadLocation", "content_length", DataProxyService, { ...UPLOAD, contentLength: -1n }],
  ["createUploadLocation", "expires_in", DataProxyService, { ...UPLOAD, expiresIn: { nanos: -500_000_000 } }],
])("%s refuses a %s that it cannot honour", async ([method, field, service, request]) => {
  const firstAnswer = async () => (await client(service)[method](request))[Symbol.asyncIterator]?.().next();
  await expect(firstAnswer()).rejects.toThrow(`[invalid_argument] ${field}: `);
});

test("the pool default and a cluster with no name mean this installation", async () => {
  for (const resource of [named("clusterPoolId", "default"), named("clusterId", "")])
    expect(await outcomeOf(() => client(ClusterService).selectCluster({ resource }))).toBe("ok");
});

test("dev names each setting that it would have to ignore", async () => {
  const internalApps = { baseDomain: "a.test", ingressAppsPort: 1, uploads: { bucket: "code" } };
  const started = launchDev({ config: { internalApps }, env: { FLYTE_APPS_SERVER_HOST: "127.0.0.2" } });
  await expect(started).rejects.toThrow(/server.host: .*baseDomain: .*ingressAppsPort: .*uploads.bucket: /s);
});

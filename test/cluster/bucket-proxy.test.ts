import { hash, randomBytes } from "node:crypto";
import * as s3 from "@aws-sdk/client-s3";
import { ALL_NAMESPACES, ClusterError } from "@flyte-apps/kube";
import { freePort } from "@flyte-apps/local-cluster";
import { afterAll, afterEach, expect, onTestFinished, test, vi } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { clientOf, startBucket, WRITER } from "../support/bucket.ts";
import { dataPlaneInProcess } from "../support/in-process.ts";
import { serveOnLoopback } from "../support/loopback.ts";

const bucket = await startBucket();
afterAll(() => bucket.close());
afterEach(() => void vi.useRealTimers());

const COMMANDS = { ...s3 };
const Bucket = "code";
const DAY_MS = 24 * 3600_000;
const [OWN_CODE, OWN_DATA] = ["uploads/red/dev/", "uploads/_data/red/dev/"];
/** Each differs from the first tenant's folders in another way. */
const FOREIGN = ["blue/dev", "red/prod", "red/dev-2", "_data/blue/dev", "_data/red/dev-2", "_claims"].map(
  (folder) => `uploads/${folder}/hidden/theirs.txt`,
);
for (const Key of [`${OWN_CODE}1/code.txt`, "outside.txt", ...FOREIGN])
  await bucket.client.send(new s3.PutObjectCommand({ Bucket, Key, Body: `in ${Key}` }));

/** A data plane with an app in red/dev, and an S3 client made of what that app's pod is given. */
async function setUp({ env = {}, port = 0, ...options } = {}) {
  for (const [name, value] of Object.entries(WRITER)) vi.stubEnv(name, value);
  port ||= await freePort();
  const plane = await dataPlaneInProcess({
    ...options,
    env: {
      FLYTE_APPS_SERVER_HOST: "127.0.0.1",
      FLYTE_INTERNAL_APPS_UPLOADS_BUCKET: Bucket,
      FLYTE_INTERNAL_APPS_UPLOADS_ENDPOINT: bucket.settings.endpoint,
      FLYTE_INTERNAL_APPS_UPLOADS_PROXY_PORT: String(port),
      FLYTE_INTERNAL_APPS_UPLOADS_PROXY_URL: `http://127.0.0.1:${port}`,
      ...env,
    },
  });
  async function deploy(project = "red") {
    const id = { project, domain: "dev", name: "web" };
    const app = nodeApp(id);
    app.spec.appPayload.value.command = ["fserve", "--raw-data-path", "{{.rawOutputDataPrefix}}"];
    await plane.apps.create({ app });
    await plane.get(id);
    const { items } = await plane.store.in(ALL_NAMESPACES).list("services", {});
    const { metadata, spec } = items.find(({ metadata }) => metadata.name === `web-${project}-dev`);
    const namespace = plane.store.in(metadata.namespace);
    const pod = {};
    for (const { name, value, valueFrom: { secretKeyRef: from } = {} } of spec.template.spec.containers[0].env)
      pod[name.replace("FLYTE_", "")] = from ? atob((await namespace.get("secrets", from.name)).data[from.key]) : value;
    return { id, namespace, pod, ...caller(pod.AWS_ENDPOINT, pod) };
  }
  await expect.poll(async () => (await fetch(`http://127.0.0.1:${port}`)).status, { timeout: 30_000 }).toBe(403);
  return { ...plane, port, deploy, ...(await deploy()) };
}

function caller(endpoint, keys) {
  const client = clientOf(endpoint, keys);
  const send = (operation, input) => client.send(new COMMANDS[`${operation}Command`]({ Bucket, ...input }));
  return {
    client,
    send,
    read: async (Key, more = {}) => (await send("GetObject", { Key, ...more })).Body.transformToString(),
    outcome: (operation, input) =>
      send(operation, input).then(
        () => "passed",
        ({ name, $metadata }) => (operation === "HeadObject" ? $metadata.httpStatusCode : name),
      ),
  };
}

const store = caller(bucket.settings.endpoint, WRITER);
const keysIn = ({ Contents = [], CommonPrefixes = [] }) => [
  ...Contents.map(({ Key }) => Key),
  ...CommonPrefixes.map(({ Prefix }) => Prefix),
];

test("a tenant reads and lists its uploads, and cannot change them", async () => {
  const { send, read, outcome } = await setUp();
  const Key = `${OWN_CODE}1/code.txt`;
  expect([await read(Key), await read(Key, { Range: "bytes=3-9" })]).toEqual([`in ${Key}`, "uploads"]);
  expect(await send("HeadObject", { Key })).toMatchObject({ ContentLength: Key.length + 3 });
  expect(keysIn(await send("ListObjectsV2", { Prefix: OWN_CODE }))).toEqual([Key]);
  expect(await outcome("GetObject", { Key: `${OWN_CODE}none` })).toBe("NoSuchKey");
  for (const operation of ["PutObject", "DeleteObject", "CreateMultipartUpload"])
    expect(await outcome(operation, { Key, Body: "changed" })).toBe("AccessDenied");
  expect(await outcome("DeleteObjects", { Delete: { Objects: [{ Key }] } })).toBe("AccessDenied");
  expect(await store.read(Key)).toBe(`in ${Key}`);
});

test.for(["plain.txt", "a b+c&d=e?f#g.txt", "100% <é>'(*)!.txt", "deep/er/%41.txt"])(
  "a tenant writes, copies, lists and deletes its data, named %s",
  async (name) => {
    const { send, read, outcome } = await setUp();
    const [Prefix, Key, copy] = ["", name, "copy"].map((end) => `${OWN_DATA}${hash("md5", name)}/${end}`);
    await send("PutObject", { Key, Body: "written", ContentType: "text/plain", Metadata: { kind: "a  note" } });
    expect(await send("HeadObject", { Key })).toMatchObject({
      ContentType: "text/plain",
      Metadata: { kind: "a  note" },
    });
    expect(await outcome("PutObject", { Key, Body: "again", IfNoneMatch: "*" })).toBe("PreconditionFailed");
    await send("CopyObject", { Key: copy, CopySource: encodeURIComponent(`${Bucket}/${Key}`) });
    expect([await store.read(Key), await read(copy)]).toEqual(["written", "written"]);
    expect(keysIn(await send("ListObjectsV2", { Prefix })).sort()).toEqual([Key, copy].sort());
    await send("DeleteObject", { Key: copy });
    await send("DeleteObjects", { Delete: { Objects: [{ Key }] } });
    for (const gone of [Key, copy]) expect(await outcome("HeadObject", { Key: gone })).toBe(404);
  },
);

test("a large file goes up in parts, and many requests at once all pass", async () => {
  const { send, read } = await setUp();
  const Key = `${OWN_DATA}large`;
  const bodies = [randomBytes(6 * 2 ** 20), randomBytes(100)];
  const { UploadId } = await send("CreateMultipartUpload", { Key });
  const Parts = await Promise.all(
    bodies.map(async (Body, at) => {
      const { ETag } = await send("UploadPart", { Key, UploadId, PartNumber: at + 1, Body });
      return { ETag, PartNumber: at + 1 };
    }),
  );
  expect((await send("ListParts", { Key, UploadId })).Parts).toHaveLength(2);
  await send("CompleteMultipartUpload", { Key, UploadId, MultipartUpload: { Parts } });
  const stored = await (await send("GetObject", { Key })).Body.transformToByteArray();
  expect(hash("md5", stored)).toBe(hash("md5", Buffer.concat(bodies)));
  const code = `${OWN_CODE}1/code.txt`;
  expect(new Set(await Promise.all(Array.from({ length: 300 }, () => read(code))))).toEqual(new Set([`in ${code}`]));
});

test("a listing of many pages is whole, by keys and by folders", async () => {
  const { client, send } = await setUp();
  const Prefix = `${OWN_DATA}pages/`;
  const names = ["a", "b/1", "b/2", "b/3", "c d", "e/1", "f/g/1", "h"];
  for (const name of names) await send("PutObject", { Key: Prefix + name, Body: "x" });
  for (const pageSize of [1, 2, 3]) {
    const list = async (more) =>
      (await Array.fromAsync(s3.paginateListObjectsV2({ client, pageSize }, { Bucket, Prefix, ...more })))
        .flatMap(keysIn)
        .map((key) => key.slice(Prefix.length))
        .sort();
    expect(await list({})).toEqual(names);
    expect(await list({ Delimiter: "/" })).toEqual(["a", "b/", "c d", "e/", "f/", "h"]);
  }
});

test("nothing of another tenant can be read, written, copied or deleted, whether or not it exists", async () => {
  const { outcome } = await setUp();
  const own = `${OWN_DATA}own`;
  for (const Key of [...FOREIGN, "outside.txt", "uploads/blue/dev/none"]) {
    const outcomes = [
      await outcome("GetObject", { Key }),
      await outcome("PutObject", { Key, Body: "changed" }),
      await outcome("DeleteObject", { Key }),
      await outcome("CreateMultipartUpload", { Key }),
      await outcome("CopyObject", { Key: own, CopySource: `${Bucket}/${Key}` }),
      await outcome("UploadPartCopy", { Key: own, UploadId: "1", PartNumber: 1, CopySource: `${Bucket}/${Key}` }),
      await outcome("DeleteObjects", { Delete: { Objects: [{ Key: own }, { Key }] } }),
    ];
    expect(new Set(outcomes), Key).toEqual(new Set(["AccessDenied"]));
    expect(await outcome("HeadObject", { Key })).toBe(403);
  }
  expect(await outcome("GetObject", { Bucket: "other", Key: `${OWN_CODE}1/code.txt` })).toBe("AccessDenied");
  for (const Key of FOREIGN) expect(await store.read(Key)).toBe(`in ${Key}`);
});

test("no listing shows another tenant's names, wherever it is told to start", async () => {
  const { send, outcome } = await setUp();
  for (const Prefix of [undefined, "", "uploads/", "uploads/red/", "uploads/red/dev", "uploads/blue/dev/"])
    for (const operation of ["ListObjects", "ListObjectsV2"])
      expect(await outcome(operation, { Prefix }), Prefix).toBe("AccessDenied");
  const positions = [...FOREIGN.map((key) => key.replace("theirs.txt", "a")), `${OWN_CODE}../prod/hidden/a`, "a"];
  for (const position of positions) {
    for (const [operation, field] of [
      ["ListObjects", "Marker"],
      ["ListObjectsV2", "StartAfter"],
      ["ListObjectsV2", "ContinuationToken"],
    ]) {
      const page = await send(operation, { Prefix: OWN_CODE, [field]: position }).catch(() => ({}));
      expect(keysIn(page).filter((key) => key !== `${OWN_CODE}1/code.txt`)).toEqual([]);
    }
  }
});

test("a name that a store might resolve, and any other operation, is refused", async () => {
  const { outcome } = await setUp();
  for (const end of ["../../blue/dev/x", "a//b", "./a", "a\\b", "%2e%2e/%2E%2E/blue/dev/x", "..%2f..%2fblue"]) {
    const Key = OWN_DATA + end;
    expect(await outcome("PutObject", { Key, Body: "x" }), end).toBe("InvalidRequest");
    expect(await outcome("ListObjectsV2", { Prefix: Key }), end).toBe("InvalidRequest");
    expect(await outcome("DeleteObjects", { Delete: { Objects: [{ Key }] } }), end).toBe("InvalidRequest");
    const CopySource = encodeURIComponent(`${Bucket}/${Key}`);
    expect(await outcome("CopyObject", { Key: `${OWN_DATA}copy`, CopySource }), end).toBe("InvalidRequest");
  }
  const Key = `${OWN_DATA}own`;
  expect(await outcome("AbortMultipartUpload", { Key, UploadId: "1/../../uploads" })).toBe("InvalidRequest");
  for (const [operation, input] of [
    ["PutObject", { Key, Body: "x", ACL: "public-read" }],
    ["PutObjectAcl", { Key, ACL: "public-read" }],
    ["GetObject", { Key, VersionId: "1" }],
    ["ListMultipartUploads", { Prefix: OWN_DATA }],
    ["ListObjectVersions", { Prefix: OWN_DATA }],
    ["GetBucketPolicy", {}],
    ["DeleteBucket", {}],
    ["ListBuckets", { Bucket: undefined }],
  ])
    expect(await outcome(operation, input), operation).toBe("AccessDenied");
});

test("only a tenant's own key signs for it, and the store does not know that key", async () => {
  const { pod, deploy } = await setUp();
  const blue = await deploy("blue");
  const get = (endpoint, keys) => caller(endpoint, keys).outcome("GetObject", { Key: `${OWN_CODE}1/code.txt` });
  expect(await get(pod.AWS_ENDPOINT, blue.pod)).toBe("AccessDenied");
  for (const keys of [
    { ...blue.pod, AWS_ACCESS_KEY_ID: pod.AWS_ACCESS_KEY_ID },
    { ...blue.pod, AWS_ACCESS_KEY_ID: `red.dev.${blue.namespace.namespace}` },
    { ...blue.pod, AWS_ACCESS_KEY_ID: "green.dev.flyte" },
    WRITER,
  ])
    expect(await get(pod.AWS_ENDPOINT, keys)).toBe("SignatureDoesNotMatch");
  expect(await get(bucket.settings.endpoint, pod)).toBe("InvalidAccessKeyId");
});

test("a key outlasts a month, new replicas and an outage of Kubernetes, and costs one read a minute", async () => {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 31 * DAY_MS });
  const { store, port, close, outcome } = await setUp();
  await close();
  vi.useRealTimers();
  const overrides = { get: vi.fn(store.get) };
  await setUp({ store, port, overrides });
  const write = () => outcome("PutObject", { Key: `${OWN_DATA}late`, Body: "x" });
  overrides.get.mockClear();
  expect(new Set(await Promise.all(Array.from({ length: 5 }, write)))).toEqual(new Set(["passed"]));
  expect(overrides.get).toHaveBeenCalledOnce();
  overrides.get.mockRejectedValue(new ClusterError(0, "down"));
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000 });
  expect(await write()).toBe("passed");
  expect(overrides.get).toHaveBeenCalledTimes(2);
});

test("a key ends within a minute of its Secret, and at once with its tenant's last app", async () => {
  const { namespace, id, outcome, deploy, admin, apps } = await setUp();
  const input = { Key: `${OWN_CODE}1/code.txt` };
  expect(await outcome("GetObject", input)).toBe("passed");
  await namespace.delete("secrets", "flyte-apps-bucket-key");
  await admin.restart({ appId: id });
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 61_000 });
  const restarted = await deploy();
  expect(await outcome("GetObject", input)).toBe("SignatureDoesNotMatch");
  expect(await restarted.outcome("GetObject", input)).toBe("passed");
  await apps.delete({ appId: id });
  expect(await restarted.outcome("GetObject", input)).toBe("SignatureDoesNotMatch");
});

test("data can go to another bucket, and a store that is down is a reason to try again", async () => {
  await store.send("CreateBucket", { Bucket: "results" });
  const { outcome } = await setUp({ env: { FLYTE_INTERNAL_APPS_RAW_OUTPUT_DATA_PREFIX: "s3://results/raw/" } });
  const put = (Bucket, Key) => outcome("PutObject", { Bucket, Key, Body: "x" });
  expect(await put("results", "raw/_data/red/dev/web/a")).toBe("passed");
  expect([await put("results", "raw/a"), await put(Bucket, `${OWN_DATA}a`)]).toEqual(["AccessDenied", "AccessDenied"]);

  const cutOff = await setUp({ env: { FLYTE_INTERNAL_APPS_UPLOADS_ENDPOINT: `http://127.0.0.1:${await freePort()}` } });
  expect(await cutOff.outcome("PutObject", { Key: `${OWN_DATA}a`, Body: randomBytes(2 ** 20) })).toBe(
    "ServiceUnavailable",
  );
});

test("temporary credentials are signed with, and no error of the store gives them to a pod", async () => {
  const seen = [];
  using quoting = await serveOnLoopback(({ headers }, response) => {
    seen.push(headers.authorization);
    const token = `<Token-0>${headers["x-amz-security-token"]}</Token-0>`;
    response.writeHead(400).end(`<Error><Code>ExpiredToken</Code><Message>Expired.</Message>${token}</Error>`);
  });
  vi.stubEnv("AWS_SESSION_TOKEN", "the-session");
  onTestFinished(() => void vi.unstubAllEnvs());
  const { read } = await setUp({ env: { FLYTE_INTERNAL_APPS_UPLOADS_ENDPOINT: quoting.url } });
  const error = await read(`${OWN_CODE}a`).catch((error) => error);
  expect(error).toMatchObject({ name: "ExpiredToken", message: "Expired." });
  expect(error).not.toHaveProperty("Token-0");
  expect(seen[0]).toMatch(/Credential=writer\/.*;x-amz-security-token/);
});

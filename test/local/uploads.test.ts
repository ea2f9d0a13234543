import { hash } from "node:crypto";
import { globSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Code } from "@connectrpc/connect";
import { UploadFolder } from "@flyte-apps/data-plane";
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { dataPlaneInProcess } from "../support/in-process.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { scratchFolder } from "../support/servers.ts";

const ID = { project: "red", domain: "dev", name: "web" };
const pathOf = (nativeUrl) => nativeUrl.replace("file://", "");

async function setUp() {
  const path = join(scratchFolder(), "uploads");
  const server = await serveOnLoopback((request, response) => plane.handle(request, response));
  onTestFinished(server.close);
  const uploadStore = new UploadFolder({ path, origin: server.url, maxMegabytes: 1 });
  const plane = await dataPlaneInProcess({
    local: { uploadStore },
    env: { FLYTE_INTERNAL_APPS_UPLOADS_MAX_MEGABYTES: "1" },
  });
  const locate = (content, fields = {}) =>
    plane.dataProxy.createUploadLocation({
      ...ID,
      filename: "code.tar.gz",
      contentMd5: hash("md5", content, "buffer"),
      ...fields,
    });
  const put = async (url, body) => {
    const response = await fetch(url, { method: "PUT", body });
    return `${response.status} ${await response.text()}`;
  };
  const upload = async (content, fields?) => {
    const { signedUrl, nativeUrl } = await locate(content, fields);
    expect(await put(signedUrl, content)).toMatch(/^200/);
    return nativeUrl;
  };
  const files = () =>
    globSync("{[a-z]*/**/*,.unfinished/*}", { cwd: path, withFileTypes: true }).filter((entry) => entry.isFile());
  return { ...plane, path, locate, put, upload, files };
}

test("files of one name and different content are both kept, as two apps' pickles must be", async () => {
  const { upload } = await setUp();
  const urls = [await upload("one"), await upload("two"), await upload("")];
  expect(urls.map((url) => readFileSync(pathOf(url), "utf8"))).toEqual(["one", "two", ""]);
});

test("wrong content, a changed or expired URL and a large file are refused, and leave nothing", async () => {
  const { locate, put, files } = await setUp();
  const { signedUrl } = await locate("right");
  expect(await put(signedUrl, "wrong")).toMatch(/^400 .*MD5/);
  expect(await put(signedUrl.replace("key=red", "key=blue"), "right")).toMatch(/^403 .*signature/);
  expect(await put(signedUrl.replace(/&signature=.*/, ""), "right")).toMatch(/^403 .*signature/);
  const large = "x".repeat(2 ** 20 + 1);
  expect(await put((await locate(large)).signedUrl, large)).toMatch(/^413 .*1 MiB.*maxMegabytes/);
  await expect(locate(large, { contentLength: BigInt(large.length) })).rejects.toThrow("1 MiB");
  using _ = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 901_000);
  expect(await put(signedUrl, "right")).toMatch(/^403 Request has expired/);
  expect(files()).toEqual([]);
});

test("no name leaves its project's folder", async () => {
  const { locate, path } = await setUp();
  const name = fc
    .array(fc.constantFrom("..", ".", "/", "\\", "a", "é ", "%2e", "\0", "?"), { maxLength: 6 })
    .map((parts) => parts.join(""));
  const fields = fc.record({
    filename: name,
    filenameRoot: name.map((root) => root && `root${root}`),
    domain: fc.oneof(fc.constant("dev"), name),
  });
  let accepted = 0;
  const property = fc.asyncProperty(fields, async (given) => {
    const answer = await locate("x", given).catch((error) => error);
    if (answer.code) return void expect(answer.code).toBe(Code.InvalidArgument);
    accepted++;
    expect(join(pathOf(answer.nativeUrl))).toBe(pathOf(answer.nativeUrl));
    expect(pathOf(answer.nativeUrl).startsWith(`${path}/red/${given.domain}/`)).toBe(true);
  });
  await fc.assert(property, { seed: 20261225, numRuns: 200 });
  expect(accepted).toBeGreaterThan(5);
});

test("a named folder cannot replace a bundle or one of its own files", async () => {
  const { upload, locate } = await setUp();
  const bundle = await upload("code");
  await upload("other", { filenameRoot: hash("md5", "code") });
  expect(readFileSync(pathOf(bundle), "utf8")).toBe("code");

  const inFolder = { filenameRoot: "model-1", filename: "cfg.json" };
  await locate("first", inFolder);
  await expect(locate("second", inFolder)).rejects.toMatchObject({ code: Code.AlreadyExists });
  await upload("first", inFolder);
  await upload("first", inFolder);
  await expect(locate("second", inFolder)).rejects.toThrow('"cfg.json" is in the folder "model-1" already');
});

test.each(["red", "uploads", "e"])(
  "the root %s, which the address holds already, is refused only to the SDK",
  async (root) => {
    const { upload, locate, path } = await setUp();
    expect(await upload("x", { filenameRoot: root })).toBe(`file://${path}/red/dev/_/${root}/code.tar.gz`);
    const fromSdk = (filenameRoot) => locate("x", { filenameRoot, addContentMd5Metadata: true });
    await expect(fromSdk(root)).rejects.toThrow(`Give upload_dir another prefix, such as "${root}-files"`);
    const { nativeUrl } = await fromSdk(`${root}-files`);
    expect(nativeUrl.split(`${root}-files`)[0]).toBe(`file://${path}/red/dev/_/`);
  },
);

test.each([
  ["q", "q/g", "model-1"],
  ["q/g", "q", "model-1"],
  ["q", "q/g/h", ""],
  ["q/g", "q", ""],
])("beside %s, the name %s in the root %j gets a clear error", async (first, second, filenameRoot) => {
  const { upload, locate, put } = await setUp();
  const early = await locate("x", { filenameRoot, filename: second });
  await upload("x", { filenameRoot, filename: first });
  await expect(locate("x", { filenameRoot, filename: second })).rejects.toMatchObject({
    code: Code.AlreadyExists,
    rawMessage: expect.stringMatching(/^"(model-1\/)?q" is taken: one name cannot be both a file and a folder$/),
  });
  expect(await put(early.signedUrl, "x")).toMatch(/^409 one name cannot be both a file and a folder\s*$/);
});

test("a name is kept for its first content for as long as the URL lasts", async () => {
  const { locate, put } = await setUp();
  const inFolder = { filenameRoot: "model-1", filename: "cfg.json" };
  const contents = ["one", "two"];
  const outcomes = await Promise.allSettled(contents.map((content) => locate(content, inFolder)));
  // Either call may reach the store first.
  expect(outcomes.flatMap(({ reason }) => reason?.code ?? [])).toEqual([Code.AlreadyExists]);
  const winner = outcomes.findIndex(({ status }) => status === "fulfilled");
  using _ = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 600_000);
  await expect(locate(contents[1 - winner], inFolder)).rejects.toMatchObject({ code: Code.AlreadyExists });
  expect(await put(outcomes[winner].value.signedUrl, contents[winner])).toMatch(/^200/);
});

test("a repeated PUT succeeds and leaves the stored file alone, and one that finds other content fails", async () => {
  const { locate, put, files } = await setUp();
  const { signedUrl, nativeUrl } = await locate("code");
  const answers = await Promise.all([put(signedUrl, "code"), put(signedUrl, "code")]);
  expect(answers.sort()).toEqual([expect.stringMatching(/^200/), expect.stringMatching(/^200 stored already/)]);
  const { ino } = statSync(pathOf(nativeUrl));
  expect(await put(signedUrl, "code")).toMatch(/^200/);
  expect(statSync(pathOf(nativeUrl)).ino).toBe(ino);
  writeFileSync(pathOf(nativeUrl), "other");
  expect(await put(signedUrl, "code")).toMatch(/^409/);
  expect([readFileSync(pathOf(nativeUrl), "utf8"), files().length]).toEqual(["other", 1]);
});

test("a bundle outlives its app, and one that is gone is refused with what to do", async () => {
  const { upload, apps, admin } = await setUp();
  const [first, second] = [await upload("one"), await upload("two")];
  const appOf = (bundle) => {
    const app = nodeApp(ID);
    app.spec.appPayload.value.command = ["fserve", "--tgz", bundle];
    return app;
  };
  await apps.create({ app: appOf(first) });
  await apps.delete({ appId: ID });
  await apps.create({ app: appOf(first) });
  await apps.create({ app: appOf(second) });
  rmSync(pathOf(first));
  const gone = { code: Code.FailedPrecondition, rawMessage: expect.stringContaining("flyte delete local-cache") };
  await expect(apps.create({ app: appOf(first) })).rejects.toMatchObject(gone);
  await expect(admin.rollback({ appId: ID })).rejects.toMatchObject(gone);
});

test("another tenant's bundle is refused just as a missing one is", async () => {
  const { upload, apps } = await setUp();
  const own = await upload("code");
  const deploy = (...flags) => {
    const app = nodeApp(ID);
    app.spec.appPayload.value.command = ["fserve", ...flags];
    return apps.create({ app }).catch(String);
  };
  const missing = `${own}.missing`;
  const refusal = await deploy("--tgz", missing);
  expect(refusal).toContain("or was not uploaded for red/dev");
  const foreign = await Promise.all(
    [{ project: "blue" }, { domain: "prod" }, { domain: "dev-2" }].map((tenant) => upload("code", tenant)),
  );
  for (const url of [...foreign, own.replace("/red/dev/", "/red/dev/../prod/")])
    for (const flags of [["--tgz", url], ["--pkl", url], [`--tgz=${url}`], ["--tgz", own, "--tgz", url]])
      expect(await deploy(...flags)).toBe(refusal.replace(missing, url));
  expect(await deploy("--tgz", own)).toHaveProperty("app");
});

test("with no bucket, the error says what to set", async () => {
  const { dataProxy } = await dataPlaneInProcess();
  await expect(dataProxy.createUploadLocation({ ...ID, contentMd5: new Uint8Array(16) })).rejects.toMatchObject({
    code: Code.FailedPrecondition,
    rawMessage: expect.stringContaining("uploads.bucket"),
  });
});

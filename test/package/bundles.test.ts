import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { bundle, PLANES } from "../../scripts/bundler.ts";
import { outputOf, runToEnd } from "../support/run-to-end.ts";
import { launchControlPlane, scratchFolder } from "../support/servers.ts";

const folder = scratchFolder();
// Each process checks the whole configuration, so the data plane's keys and their rules are in both images.
const KUBERNETES =
  /@kubernetes\/client-node|packages\/(data-plane|local-cluster|kube)\/(?!src\/(([a-z-]+-)?config\.ts|names\.ts|quantity\.ts|pod-schema\/))/;
let sources: Record<string, string[]>;

beforeAll(async () => {
  sources = await bundle(["flyte-apps", "cli", ...PLANES], folder);
});

const matching = (name, pattern) => sources[name].filter((path) => pattern.test(path));

test("only the data plane's image holds a Kubernetes client", () => {
  expect(matching("control-plane", KUBERNETES)).toEqual([]);
  expect(matching("data-plane", KUBERNETES)).toContainEqual(expect.stringContaining("@kubernetes/client-node"));
});

test("no image holds the local cluster, and no bundle holds esbuild", () => {
  expect(matching("data-plane", /packages\/local-cluster\//)).toEqual([]);
  expect(Object.keys(sources).flatMap((name) => matching(name, /node_modules\/esbuild\//))).toEqual([]);
});

test("the dependencies' licences come along", () => {
  const notices = readFileSync(join(folder, "THIRD-PARTY-LICENSES.txt"), "utf8");
  for (const name of ["@kubernetes/client-node", "preact"]) expect(notices).toContain(`==== ${name} `);
});

test("the data plane's image also runs unified mode", async () => {
  expect(await outputOf(process.execPath, [join(folder, "data-plane.mjs"), "--help"])).toMatch(/data-plane.*serve /s);
});

test("the control plane serves the console and loads tracing with no node_modules", async () => {
  const server = await launchControlPlane("http://127.0.0.1:1", {
    entry: join(folder, "control-plane.mjs"),
    env: { OTEL_TRACES_EXPORTER: "console" },
    ready: false,
  });
  try {
    expect((await fetch(`${server.url}/assets/console.js`)).headers.get("content-type")).toContain("javascript");
    const list = { method: "POST", headers: { "content-type": "application/json" }, body: "{}" };
    expect((await fetch(`${server.url}/flyteidl2.app.AppService/List`, list)).status).toBe(503);
  } finally {
    await server.stop();
  }
  expect(server.output()).toContain("traceId");
});

test("the command tells an old Node.js which one it needs", async () => {
  const asNode20 = 'data:text/javascript,Object.defineProperty(process.versions,"node",{value:"20.19.0"})';
  expect(await runToEnd(process.execPath, ["--import", asNode20, join(folder, "flyte-apps.mjs"), "dev"])).toMatchObject(
    {
      code: 1,
      stderr: expect.stringContaining("needs Node.js 24.9 or later"),
    },
  );
});

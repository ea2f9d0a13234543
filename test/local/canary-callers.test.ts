import { setMaxListeners } from "node:events";
import { Status_DeploymentStatus as Phase } from "@flyte-apps/shared/api";
import { afterAll, expect, test } from "vitest";
import { HASHED_ASSETS, startCanary } from "../support/canary-apps.ts";
import { connect } from "../support/client.ts";
import { PAGE_LOAD } from "../support/gate.ts";
import { rawHttp } from "../support/raw-http.ts";
import { launchDev } from "../support/servers.ts";

// Canaries on `dev` as it starts with no configuration, judged by what real callers get.

const dev = await launchDev();
afterAll(() => dev.stop());
const api = connect(dev.url);

const call = ({ host }: URL, { headers = {}, ...options } = {}) =>
  rawHttp(`http://127.0.0.1:${dev.gatewayPort}`, { headers: { host, ...headers }, ...options });

/** Version 2 treats every other request in this way. Both versions answer 404 for /missing. */
const misbehaving = (way: string) => `
let count = 0;
require("node:http").createServer((request, response) => {
  if (request.url === "/missing") return response.writeHead(404).end();
  if (process.env.VERSION === "2" && count++ % 2) { ${way} } else response.end("ok");
}).listen(process.env.PORT);`;

/** Sends 25 requests a second until it is disposed of. Every fifth is a caller's mistake. */
function load(url: URL, patienceMs?: number) {
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  let sent = 0;
  const timer = setInterval(() => {
    const signal = patienceMs ? AbortSignal.timeout(patienceMs) : stop.signal;
    call(url, { path: sent++ % 5 ? "/" : "/missing", signal }).catch(() => {});
  }, 40);
  return {
    [Symbol.dispose]() {
      clearInterval(timer);
      stop.abort();
    },
  };
}

const SHORT = { steps: [50], stepTime: { seconds: 2n } };

test.for([
  ["leaves unanswered until callers give up", "", 2000, /got no answer before the caller gave up/],
  ["leaves hanging", "", undefined, /still hang/],
  ["breaks off", "response.write('half', () => request.socket.destroy())", undefined, /broken in mid-answer/],
  ["refuses", "response.writeHead(403).end()", undefined, /were answered with 403/],
])("a canary that %s half of its requests is aborted", async ([title, way, patienceMs, cause]) => {
  const canary = await startCanary(api, title.replaceAll(" ", "-").slice(0, 17), misbehaving(way), SHORT);
  using _load = load(canary.url, patienceMs);
  expect(await canary.endsAs(Phase.FAILED)).toMatch(cause);
  expect((await canary.rollout()).newVersion.figures.requests).toBeGreaterThanOrEqual(20);
});

test("a canary whose callers make the same mistakes at both versions passes", async () => {
  // A busy machine can make either version slow.
  const canary = await startCanary(api, "healthy", misbehaving("response.end()"), { ...SHORT, maxLatencyRatio: 1000 });
  using _load = load(canary.url);
  await canary.endsAs(Phase.ACTIVE);
});

test("each page gets its own version's script while traffic is split", async () => {
  const { url } = await startCanary(api, "assets", HASHED_ASSETS, { steps: [50], stepTime: { seconds: 600n } });
  const scripts = new Set<string>();
  for (let visitor = 0; visitor < 20; visitor++) {
    const page = await call(url, { headers: PAGE_LOAD });
    const cookie = page.headers["set-cookie"][0].split(";")[0];
    const [, path] = /src="(.+)"/.exec(page.body);
    scripts.add(path);
    for (let asset = 0; asset < 3; asset++) expect((await call(url, { path, headers: { cookie } })).status).toBe(200);
    expect((await call(url, { headers: { ...PAGE_LOAD, cookie } })).body).toBe(page.body);
  }
  expect(scripts).toEqual(new Set(["/main.1.js", "/main.2.js"]));
});

import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import { callApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { launchDev } from "../support/servers.ts";
import { codeScenarios } from "./code-scenarios.ts";
import { NO_TELEMETRY, pathWithSdk, startSdk } from "./sdk.ts";

const dev = await launchDev({ config: { internalApps: NO_TELEMETRY }, env: { PATH: await pathWithSdk() } });
const [api, sdk] = [connect(dev.url), await startSdk(`http://localhost:${dev.port}`)];
afterEach(() => expect(sdk.strays.splice(0), "calls to other hosts").toEqual([]));
afterAll(async () => {
  sdk.close();
  await dev.stop();
});

const { call } = codeScenarios({ api, sdk, removeUpload: (url) => rmSync(url.replace("file://", "")) });

test("the raw data path is a folder", async () => {
  expect(await call("shop", "/raw-data")).toEqual({ path: join(dev.stateDir, "raw-data"), isFolder: true });
});

test("the README's example, which has a flyte.Image, is served with dev's own config file and no Docker", async () => {
  copyFileSync(join(import.meta.dirname, "../../examples/fastapi_app.py"), join(sdk.home, "fastapi_app.py"));
  const config = join(dev.stateDir, "flyte-config.yaml");
  expect(dev.output()).toContain(`flyte --config ${config} serve`);
  await sdk.start("flyte", ["--config", config, "serve", "fastapi_app.py", "env"]);
  const answer = await callApp(`http://greeter-demo-dev.localhost:${dev.gatewayPort}/`);
  expect(answer.body).toEqual({ greeting: "Hello, world!" });
});

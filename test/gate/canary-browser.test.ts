import { chromium } from "playwright-core";
import { afterAll, expect, test } from "vitest";
import { findChromium } from "../console/browser.ts";
import { HASHED_ASSETS, startCanary } from "../support/canary-apps.ts";
import { connect } from "../support/client.ts";
import { launchDev } from "../support/servers.ts";

const dev = await launchDev();
const browser = await chromium.launch({ executablePath: findChromium(), args: ["--disable-gpu", "--no-proxy-server"] });
afterAll(() => Promise.all([browser.close(), dev.stop()]));

test("in a real browser each load of a page runs its script, and each browser stays on one version", async () => {
  const canary = { steps: [50], stepTime: { seconds: 600n } };
  const { url } = await startCanary(connect(dev.url), "assets", HASHED_ASSETS, canary);
  const seen = new Set<string>();
  for (let visitor = 0; visitor < 8; visitor++) {
    const context = await browser.newContext();
    const page = await context.newPage();
    const versions = [];
    for (let load = 0; load < 4; load++) {
      await page.goto(url.href);
      versions.push(await page.evaluate(() => window.version));
    }
    seen.add(versions.join());
    await context.close();
  }
  expect(seen).toEqual(new Set(["1,1,1,1", "2,2,2,2"]));
});

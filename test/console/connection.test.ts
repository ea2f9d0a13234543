import { loadConfig } from "@flyte-apps/cli/config";
import { startDataPlane } from "@flyte-apps/data-plane";
import { createLogger, createServerContext, startServer } from "@flyte-apps/server";
import { expect, onTestFinished, test } from "vitest";
import { startLink } from "../cluster/faults/link.ts";
import { stoppedApp } from "../support/access.ts";
import { nodeApp } from "../support/apps.ts";
import { collect, connect } from "../support/client.ts";
import { newStore } from "../support/in-process.ts";
import { INTERNAL_TOKEN, launchControlPlane } from "../support/servers.ts";
import { launchDevWithTls } from "../support/tls.ts";
import {
  appUrl,
  button,
  confirm,
  connectionShown,
  eventually,
  listedNames,
  stateShown,
  textOf,
  withBrowser,
} from "./browser.ts";
import { idFor } from "./dev-server.ts";

const open = withBrowser();

async function linkTo(port) {
  const link = await startLink([port]);
  onTestFinished(link.close);
  return { ...link, url: `http://127.0.0.1:${link.port}` };
}

/** A control plane in its own process, with a link to a data plane in this one. */
async function splitPlanes() {
  const config = loadConfig(undefined, { FLYTE_APPS_SERVER_HOST: "127.0.0.1", FLYTE_APPS_SERVER_SHUTDOWN_DELAY: "0" });
  const context = createServerContext(config, createLogger("silent"));
  const dataPlane = await startServer(context, {
    port: 0,
    planes: [startDataPlane(context, newStore(), INTERNAL_TOKEN)],
  });
  onTestFinished(() => dataPlane.close());
  const link = await linkTo(dataPlane.port);
  const controlPlane = await launchControlPlane(link.url);
  onTestFinished(() => controlPlane.stop());
  const api = connect(controlPlane.url);
  await api.apps.create({ app: stoppedApp(idFor("first")) });
  return { controlPlane, link, api };
}

test("a Watch that dies silently is noticed and replaced, though other calls get through", async () => {
  const { controlPlane, api } = await splitPlanes();
  const link = await linkTo(controlPlane.port);
  const page = await open(link.url);
  await connectionShown(page).toBe("Live");
  link.stall();
  link.mend();
  await api.apps.create({ app: stoppedApp(idFor("second")) });
  await connectionShown(page).toBe("Disconnected");
  await listedNames(page).toEqual(["first", "second"]);
  await connectionShown(page).toBe("Live");
});

test("it is not Live while the data plane is down, and a Watch that asks for nothing sees no difference", async () => {
  const { controlPlane, link, api } = await splitPlanes();
  using plain = collect((options) => api.apps.watch({}, options));
  const page = await open(controlPlane.url);
  await connectionShown(page).toBe("Live");
  link.cut();
  await connectionShown(page).toBe("Disconnected");
  await textOf(page.getByRole("alert")).toMatch(/out of date.*data plane/);
  await listedNames(page).toEqual(["first"]);
  link.mend();
  await connectionShown(page).toBe("Live");
  await api.apps.create({ app: stoppedApp(idFor("second")) });
  await eventually(() => plain.messages.map(({ event }) => event.case)).toEqual(["createEvent", "createEvent"]);
});

test("over HTTPS, more tabs than HTTP/1.1 could serve all follow one app", async () => {
  const dev = await launchDevWithTls();
  onTestFinished(() => dev.stop());
  await connect(dev.secureUrl, { nodeOptions: { ca: dev.ca } }).apps.create({ app: nodeApp(idFor("web")) });
  const url = appUrl({ url: dev.secureUrl }, idFor("web"));
  const first = await open(url, { ignoreHTTPSErrors: true });
  const pages = [first];
  while (pages.length < 4) {
    pages.push(await first.context().newPage());
    await pages.at(-1).goto(url);
  }
  for (const page of pages) await textOf(page.getByRole("log")).toContain("listening as 1");
  expect(await first.evaluate(() => performance.getEntriesByType("navigation")[0].nextHopProtocol)).toBe("h2");
  await button(first, "Stop").click();
  await confirm(first, "Stop");
  for (const page of pages) await stateShown(page).toBe("Stopped");
});

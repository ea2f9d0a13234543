import { Status_DeploymentStatus as Phase } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { button, eventually, field, link, listedNames, textOf, withBrowser } from "./browser.ts";
import { listedApp, mockServer } from "./mock-server.ts";

const open = withBrowser();
const focused = (page) => textOf(page.locator(":focus"));

test("10,000 apps can be scrolled, searched, filtered and walked by keyboard, with few rows drawn", async () => {
  const nameOf = (at) => `app-${String(at).padStart(5, "0")}`;
  const apps = Array.from({ length: 10_000 }, (_, at) =>
    listedApp(nameOf(at), { project: `team-${at % 10}`, phase: at % 2500 === 7 ? Phase.FAILED : Phase.ACTIVE }),
  );
  const server = await mockServer(apps.toReversed());
  const page = await open(server.url);
  await button(page, "All 10,000").waitFor();
  expect(await page.getByRole("row").count()).toBeLessThan(50);

  await page.locator(".scroller").evaluate((element) => element.scrollTo(0, element.scrollHeight / 2));
  await listedNames(page).toContain("app-05003");
  expect(await page.getByRole("row").count()).toBeLessThan(50);

  await page.keyboard.press("/");
  for (const [key, name] of [
    ["ArrowDown", "app-00000"],
    ["PageDown", "app-00010"],
    ["End", "app-09999"],
    ["ArrowUp", "app-09998"],
  ]) {
    await page.keyboard.press(key);
    await focused(page).toBe(name);
  }
  await listedNames(page).toContain("app-09995");

  await button(page, "Failed 4").click();
  await listedNames(page).toEqual(["app-00007", "app-02507", "app-05007", "app-07507"]);
  server.send({
    case: "updateEvent",
    value: { updatedApp: listedApp(nameOf(1), { project: "team-1", phase: Phase.FAILED }) },
  });
  await button(page, "Failed 5").waitFor();
  await field(page, "Project").selectOption("team-1");
  await listedNames(page).toEqual(["app-00001"]);
  await field(page, "Search apps").fill("APP-0999");
  await button(page, "Clear the filters").click();
  await field(page, "Search apps").fill("team-3 APP-0999");
  await listedNames(page).toEqual(["app-09993"]);

  await page.reload();
  await button(page, "All 1").waitFor();
  expect(await field(page, "Search apps").inputValue()).toBe("team-3 APP-0999");
});

test("loading is not mistaken for empty, even if the counted app goes before Watch sends it", async () => {
  const server = await mockServer([listedApp("brief")]);
  const { promise, resolve } = Promise.withResolvers();
  server.held = promise;
  const page = await open(server.url);
  await eventually(() => server.counts).toBeGreaterThan(1);
  await textOf(page.locator(".app-list")).toBe("Loading apps…");

  server.apps = [];
  resolve();
  await link(page, "Deploy your first app").waitFor();
  server.send({ case: "createEvent", value: { app: listedApp("first") } });
  await listedNames(page).toEqual(["first"]);
  server.send({ case: "deleteEvent", value: { app: listedApp("first") } });
  await page.getByText("No apps yet").waitFor();
});

test("a lost connection is shown, and apps that went meanwhile are dropped when it is back", async () => {
  const server = await mockServer([listedApp("goes"), listedApp("stays")]);
  const page = await open(server.url);
  await listedNames(page).toEqual(["goes", "stays"]);

  server.down = true;
  server.cut();
  await textOf(page.getByRole("alert")).toMatch(/out of date.*the data plane is away/);
  await textOf(page.getByRole("banner")).toContain("Disconnected");
  await listedNames(page).toEqual(["goes", "stays"]);

  Object.assign(server, { down: false, apps: [listedApp("new"), listedApp("stays")] });
  await listedNames(page).toEqual(["new", "stays"]);
  await textOf(page.getByRole("banner")).toContain("Live");
  expect(await page.getByRole("alert").count()).toBe(0);
});

test("a server that is down from the start is not shown as having no apps", async () => {
  const server = Object.assign(await mockServer([]), { down: true });
  await textOf((await open(server.url)).locator(".app-list")).toContain("Apps could not be loaded");
});

test("a tab in the background gives up its stream", async () => {
  const server = await mockServer([listedApp("old")]);
  const page = await open(server.url);
  // Headless Chromium counts every tab as visible.
  const setHidden = (value) =>
    page.evaluate((value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }, value);
  await listedNames(page).toEqual(["old"]);
  expect(server.watches).toBe(1);
  await setHidden(true);
  await eventually(() => server.watches).toBe(0);
  server.apps = [listedApp("new")];
  await setHidden(false);
  await listedNames(page).toEqual(["new"]);
});

test("the theme follows the system until one is chosen", async () => {
  const page = await open((await mockServer([])).url, { colorScheme: "dark" });
  const red = () =>
    eventually(() =>
      page.evaluate(() => Number(getComputedStyle(document.documentElement).backgroundColor.match(/\d+/))),
    );
  await red().toBeLessThan(40);
  await button(page, "Use the light theme").click();
  await red().toBeGreaterThan(230);
  await page.reload();
  await button(page, "Use the dark theme").click();
  await red().toBeLessThan(40);
  await page.emulateMedia({ colorScheme: "light" });
  await red().toBeGreaterThan(230);
});

import { create } from "@bufbuild/protobuf";
import { IngressSchema, Status_DeploymentStatus as Phase } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { button, crumb, eventually, field, link, listedNames, textOf, withBrowser } from "./browser.ts";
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

test("loading is not mistaken for empty, even if the only app goes before Watch sends it", async () => {
  const server = await mockServer([listedApp("brief")]);
  const { promise, resolve } = Promise.withResolvers();
  server.held = promise;
  const page = await open(server.url);
  await eventually(() => server.watches).toBe(1);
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

const manyApps = () => Array.from({ length: 200 }, (_, at) => listedApp(`app-${String(at).padStart(3, "0")}`));

test("Back and the breadcrumb return to the list as it was left", async () => {
  const page = await open(`${(await mockServer(manyApps())).url}#/?q=app-1&status=Active`);
  const scroller = page.locator(".scroller");
  await scroller.evaluate((element) => element.scrollTo(0, 2700));
  for (const goBack of [() => page.goBack(), () => crumb(page, "Apps").click()]) {
    await link(page, "app-152").click();
    await page.getByRole("heading", { name: "app-152" }).waitFor();
    await goBack();
    await focused(page).toBe("app-152");
    expect(await scroller.evaluate(({ scrollTop }) => scrollTop)).toBe(2700);
    expect(new URL(page.url()).hash).toBe("#/?q=app-1&status=Active");
  }
  await page.keyboard.press("ArrowDown");
  await focused(page).toBe("app-153");
});

test("when the focused app is deleted, the arrow keys go on from its place", async () => {
  const server = await mockServer(manyApps());
  const page = await open(server.url);
  await button(page, "All 200").waitFor();
  for (const key of ["/", "ArrowDown", "PageDown"]) await page.keyboard.press(key);
  await focused(page).toBe("app-010");
  server.send({ case: "deleteEvent", value: { app: listedApp("app-010") } });
  await focused(page).toBe("app-011");
  await page.keyboard.press("ArrowUp");
  await focused(page).toBe("app-009");
});

test.each([1280, 360])(
  "at %i px, a long name keeps its end, the domain shows, and a tooltip has all",
  async (width) => {
    const [name, project] = [
      `${"recommendation-".repeat(3)}service-eu-west-1`,
      "the-machine-learning-platform-team-of-the-shop",
    ];
    const page = await open((await mockServer([listedApp(name, { project })])).url, {
      viewport: { width, height: 700 },
    });
    for (const end of ["-eu-west-1", "/ dev"]) {
      const isWhole = await page.getByText(end, { exact: true }).evaluate((element) => {
        const [own, cell] = [element, element.closest("td")].map((box) => box.getBoundingClientRect());
        return element.scrollWidth <= element.clientWidth && own.width > 0 && own.right <= cell.right + 1;
      });
      expect(isWhole, end).toBe(true);
    }
    expect(await page.locator("tbody tr").getAttribute("title")).toBe(
      `${project}/dev/${name}\nregistry.example/${name}:1`,
    );
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  },
);

test("an app's page links to its own host name too", async () => {
  const app = listedApp("web");
  app.status.ingress = create(IngressSchema, {
    publicUrl: "https://web.apps.example",
    cnameUrl: "https://shop.example",
  });
  const page = await open(`${(await mockServer([app])).url}#/apps/demo/dev/web`);
  await textOf(page.locator(".facts a")).toMatch(/web.apps.example.*shop.example/s);
});

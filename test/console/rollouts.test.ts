import { expect, test } from "vitest";
import { CRASH, callApp, nodeApp } from "../support/apps.ts";
import {
  appUrl,
  button,
  confirm,
  dialog,
  eventually,
  field,
  link,
  stateShown,
  textOf,
  withBrowser,
} from "./browser.ts";
import { idFor, withDev } from "./dev-server.ts";
import { ANSWERS_500, steadyLoad } from "./steady-load.ts";

const open = withBrowser();
const { server, api } = await withDev();
const card = (page) => page.getByRole("region", { name: "Rollout" });
const phaseShown = (page) => textOf(card(page).getByRole("status"));
const rowShown = (page, name) =>
  eventually(() =>
    card(page)
      .getByRole("row", { name: new RegExp(`^${name}`) })
      .getByRole("cell")
      .allTextContents(),
  );
const deploy = (name, changes, rollout?) => api.admin.deploy({ app: nodeApp(idFor(name), changes), rollout });
const versionAt = async (url) => (await callApp(url)).body.env.VERSION;

async function openServing(name) {
  const { app } = await deploy(name, {});
  const page = await open(appUrl(server, idFor(name)));
  await stateShown(page).toBe("Active");
  return { page, url: app.status.ingress.publicUrl };
}

test("a deploy chooses a preview and a canary, whose split, figures and charts are live, and is promoted", async () => {
  const { page, url } = await openServing("careful");
  await link(page, "Edit").click();
  await field(page, "Image").fill("node:24");
  await field(page, "Strategy").selectOption("Preview, then canary");
  await field(page, "Steps").fill("a third");
  await button(page, "Review the plan").click();
  await textOf(page.getByRole("alert")).toContain("Steps must be whole percentages");
  await field(page, "Steps").fill("60, 30");
  await button(page, "Review the plan").click();
  await textOf(dialog(page)).toContain("Steps must be 1 to 10 rising percentages");
  await button(dialog(page), "Cancel").click();
  await field(page, "Steps").fill("30, 60");
  await field(page, "Latency limit").fill("1000");
  await button(page, "Review the plan").click();
  await textOf(field(page, "Rollout steps")).toMatch(/30%.*60%/);
  await confirm(page, "Deploy");

  await phaseShown(page).toBe("Held for a preview");
  expect((await callApp(await card(page).getByRole("link").getAttribute("href"))).status).toBe(200);
  await rowShown(page, "Traffic").toEqual(["100%", "0%"]);
  await using _ = steadyLoad(url);
  await button(page, "Promote").click();
  await textOf(dialog(page)).toContain("Its canary begins, at 30%");
  await confirm(page, "Promote");
  await phaseShown(page).toBe("Canary at 30%, step 1 of 2");
  await rowShown(page, "Traffic").toEqual(["70%", "30%"]);
  await rowShown(page, "Failed requests").toEqual(["0%", "0%"]);
  await card(page)
    .getByRole("img", { name: /^Latency: Version 1 \(old\) last at .*Version 2 \(new\) last at/ })
    .waitFor();

  await button(page, "Promote").click();
  await textOf(dialog(page)).toContain("its figures are not judged");
  await confirm(page, "Promote");
  await stateShown(page).toBe("Active");
  await card(page).waitFor({ state: "detached" });
});

test("a canary that takes itself back leaves its evidence, and the history shows who has the traffic", async () => {
  const { page, url } = await openServing("sick");
  await using _ = steadyLoad(url);
  await deploy("sick", { script: ANSWERS_500 }, { canary: { steps: [30], stepTime: { seconds: 3n }, minRequests: 5 } });
  await stateShown(page).toBe("Failed");
  await textOf(page.getByRole("alert")).toContain("5xx");
  await phaseShown(page).toBe("Aborted");
  await rowShown(page, "Failed requests").toEqual(["0%", "100%"]);
  expect(await card(page).getByRole("button").count()).toBe(0);
  await link(page, "History").click();
  await textOf(page.locator(".versions > li")).toMatch(
    /^Version 2CurrentFailed.*5xx.*\nVersion 1Served100% of traffic/s,
  );
});

test("Abort ends the version that it was asked about, and no later one", async () => {
  const { page, url } = await openServing("raced");
  await api.admin.setRolloutPolicy({ appId: idFor("raced"), policy: { hold: true } });
  await deploy("raced", { version: "2" });
  await phaseShown(page).toBe("Held for a preview");
  await textOf(page.locator(".facts")).toContain("PolicyPreview until promoted");
  await button(page, "Abort").click();
  await deploy("raced", { version: "3" });
  await textOf(card(page).getByRole("columnheader")).toContain("Version 3");
  await textOf(dialog(page)).toContain("Version 3 was deployed meanwhile");
  expect(await button(dialog(page), "Abort").isDisabled()).toBe(true);
  await button(dialog(page), "Cancel").click();

  await button(page, "Abort").click();
  await field(page, "Reason").fill("<b>ugly</b>");
  await confirm(page, "Abort");
  await stateShown(page).toBe("Failed");
  await textOf(page.getByRole("alert")).toContain("<b>ugly</b>");
  expect(await versionAt(url)).toBe("1");
});

test("the Abort dialog stays when the canary reaches 100%, and says what happened", async () => {
  const { page } = await openServing("late");
  await deploy("late", { version: "2" }, { canary: { steps: [30] } });
  await phaseShown(page).toBe("Canary at 30%, step 1 of 1");
  await button(page, "Abort").click();
  await api.admin.promote({ appId: idFor("late") });
  await card(page).waitFor({ state: "detached" });
  await textOf(dialog(page)).toContain("Version 2 has passed meanwhile, and gets all the traffic");
  expect(await button(dialog(page), "Abort").isDisabled()).toBe(true);
});

test("after an abort the editor starts from the serving version, unless it is told to take the other", async () => {
  const { page, url } = await openServing("mended");
  await deploy("mended", { version: "2", image: "node:2" }, { hold: true });
  await phaseShown(page).toBe("Held for a preview");
  await api.admin.abort({ appId: idFor("mended") });
  await stateShown(page).toBe("Failed");
  await link(page, "Edit").click();
  await button(page, "Start over from version 2").click();
  await eventually(() => field(page, "Image").inputValue()).toBe("node:2");
  await link(page, "Cancel").click();

  await link(page, "Edit").click();
  await textOf(page.getByRole("alert")).toContain("this change starts from version 1");
  await field(page, "Max replicas").fill("2");
  await button(page, "Review the plan").click();
  await confirm(page, "Deploy");
  await stateShown(page).toBe("Active");
  expect(await versionAt(url)).toBe("1");
});

test("Roll back passes over failed versions, and warns of one that is named", async () => {
  const { page } = await openServing("twice");
  for (const version of ["2", "3"]) {
    await deploy("twice", { version, script: CRASH });
    await textOf(page.locator(".facts")).toContain(`Version${version}`);
    await stateShown(page).toBe("Failed");
  }
  await button(page, "Roll back").click();
  await textOf(dialog(page)).toContain("back to version 1?");
  await confirm(page, "Roll back");
  await stateShown(page).toBe("Active");
  await link(page, "History").click();
  await button(page, "Roll back to version 2").click();
  await textOf(dialog(page).getByRole("alert")).toContain("failed");
});

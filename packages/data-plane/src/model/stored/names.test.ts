import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { settingsWith } from "../../fixtures/apps.ts";
import { kserviceName, publicUrl } from "./names.ts";

test("a name of up to 63 characters is the id in lower case", () => {
  expect(kserviceName({ project: "Team", domain: "dev", name: "Web" })).toBe("web-team-dev");
  expect(kserviceName({ project: "p", domain: "d", name: "x".repeat(59) })).toBe(`${"x".repeat(59)}-p-d`);
});

test("a longer one ends in a hash of the id as given", () => {
  const name = "X".repeat(60);
  const hash = createHash("sha256").update(`p/d/${name}`).digest("hex");
  expect(kserviceName({ project: "p", domain: "d", name })).toBe(`${"x".repeat(54)}-${hash.slice(0, 8)}`);
});

test.each([
  [{}, ""],
  [{ baseDomain: "apps.example.com" }, "https://web.apps.example.com"],
  [{ baseDomain: "localhost", scheme: "http", ingressAppsPort: 8081 }, "http://web.localhost:8081"],
])("the public URL with %j", (settings, url) => {
  expect(publicUrl("web", settingsWith(settings))).toBe(url);
});

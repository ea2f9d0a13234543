import { loadConfig } from "@flyte-apps/cli/config";
import { describe, expect, test } from "vitest";
import { RELEASES } from "./releases.ts";

describe.each(RELEASES)("the configuration of $name", ({ path, read }) => {
  test("has the same defaults", () => {
    expect(loadConfig(undefined, {})).toMatchObject(read("config/defaults.json"));
  });

  test("gives the same values from a file that sets every key", () => {
    expect(loadConfig(path("config/every-key.yaml"), {})).toMatchObject(read("config/values.json"));
  });

  test("gives the same values from every key's environment variable", () => {
    expect(loadConfig(undefined, read("config/environment.json"))).toMatchObject(read("config/values.json"));
  });
});

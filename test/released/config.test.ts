import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadConfig } from "@flyte-apps/cli/config";
import { describe, expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { scratchFolder } from "../support/servers.ts";
import { REMOVED_KEYS, withoutRemovedKeys, withoutRemovedVariables } from "./breaks.ts";
import { RELEASES } from "./releases.ts";

describe.each(RELEASES)("the configuration of $name", ({ path, read }) => {
  const values = withoutRemovedKeys(read("config/values.json"));

  test("has the same defaults", () => {
    expect(loadConfig(undefined, {})).toMatchObject(withoutRemovedKeys(read("config/defaults.json")));
  });

  test("gives the same values from a file that sets every key", () => {
    const file = join(scratchFolder(), "config.yaml");
    writeFileSync(file, stringify(withoutRemovedKeys(parse(readFileSync(path("config/every-key.yaml"), "utf8")))));
    expect(loadConfig(file, {})).toMatchObject(values);
  });

  test("gives the same values from every key's environment variable", () => {
    expect(loadConfig(undefined, withoutRemovedVariables(read("config/environment.json")))).toMatchObject(values);
  });
});

test.each(REMOVED_KEYS)("the changelog names the removal of %s.%s", (section, key) => {
  expect(readFileSync(join(import.meta.dirname, "../../CHANGELOG.md"), "utf8")).toContain(`${section}.${key}`);
});

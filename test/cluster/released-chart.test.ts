import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { withoutRemovedKeys } from "../released/breaks.ts";
import { RELEASES } from "../released/releases.ts";
import { CHART, helm, parseObjects } from "../support/helm.ts";

describe.each(RELEASES)("the chart, with the values of $name", ({ path, read }) => {
  // An upgrade would delete an object whose name changed, and Kubernetes refuses a Deployment's new selector.
  test.each(Object.entries(read("chart/objects.json")))("renders %s to the same objects", async (file, recorded) => {
    const { config = {}, ...rest } = parse(readFileSync(path(`chart/${file}`), "utf8"));
    const values = { ...rest, config: withoutRemovedKeys(config) };
    const manifest = await helm(["template", "flyte-apps", CHART, "-n", "flyte-system"], { values });
    const rendered = parseObjects(manifest).map(({ kind, metadata: { name, namespace }, spec }) => ({
      kind,
      name,
      namespace,
      selector: spec?.selector ?? spec?.podSelector,
    }));
    for (const object of recorded) expect(rendered).toContainEqual(object);
  });
});

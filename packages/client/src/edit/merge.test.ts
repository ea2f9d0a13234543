import { create } from "@bufbuild/protobuf";
import { AppSchema } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { editableJson, parseApp } from "./app-text.ts";
import { mergeApps } from "./merge.ts";

const appOf = (spec) => parseApp(`spec: {${spec}}`, create(AppSchema));
const env = (pairs) => `container: {env: {${pairs}}}`;
const merge = (base, mine, theirs, winner?) =>
  mergeApps({ base: appOf(base), mine: appOf(mine), theirs: appOf(theirs) }, winner);

test.each([
  [
    "different fields",
    "container: {image: a}",
    "container: {image: b}",
    "container: {image: a, args: [x]}",
    "container: {image: b, args: [x]}",
  ],
  ["the same change", env("A: 1"), env("A: 2"), env("A: 2"), env("A: 2")],
  ["the first variables", "container: {}", env("A: 1"), env("B: 2"), env("B: 2, A: 1")],
  ["a removal and a change", env("A: 1, B: 1"), env("B: 1"), env("A: 1, B: 2"), env("B: 2")],
  ["my order", env("A: 1, B: 1"), env("B: 1, A: 1"), env("A: 2, B: 1, C: 1"), env("B: 1, A: 2, C: 1")],
  ["their order", env("A: 1, B: 1"), env("A: 2, B: 1"), env("B: 1, A: 1"), env("B: 1, A: 2")],
  [
    "a message that both add",
    "",
    "autoscaling: {replicas: {min: 1}}",
    "autoscaling: {replicas: {max: 3}}",
    "autoscaling: {replicas: {min: 1, max: 3}}",
  ],
  ["their stop", "cluster: a", "cluster: b", "cluster: a, desiredState: stopped", "cluster: b, desiredState: stopped"],
  [
    "their start",
    "desiredState: stopped",
    "cluster: b, desiredState: stopped",
    "desiredState: active",
    "cluster: b, desiredState: active",
  ],
])("merges %s without a conflict", (_, base, mine, theirs, expected) => {
  const { app, conflicts } = merge(base, mine, theirs);
  expect([editableJson(app), conflicts]).toEqual([editableJson(appOf(expected)), []]);
});

test.each([
  ["spec.container.image", false, "container: {image: a}", "container: {image: b}", "container: {image: c}"],
  ["spec.container.args", false, "container: {args: [a]}", "container: {args: [a, b]}", "container: {args: [c, a]}"],
  ["spec.container.env[A].value", true, env("A: 1"), env("A: 2"), env("A: 3")],
  ["spec.container.env[A]", true, env("A: 1, B: 1"), env("B: 1"), env("A: 3, B: 1")],
  ["spec", true, env("A: 1"), env("A: 2"), "pod: {podSpec: {}}"],
])("reports a conflict at %s, and lets either side win", (path, sensitive, base, mine, theirs) => {
  for (const [winner, expected] of Object.entries({ mine, theirs })) {
    const { app, conflicts } = merge(base, mine, theirs, winner);
    expect(conflicts).toMatchObject([{ path, sensitive }]);
    expect(app).toEqual(appOf(expected));
  }
});

import { create, fromJson } from "@bufbuild/protobuf";
import { Code } from "@connectrpc/connect";
import { Reach } from "@flyte-apps/shared";
import { ListRequestSchema, Status_DeploymentStatus as Phase } from "@flyte-apps/shared/api";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { listApps } from "./list-apps.ts";
import { SortedApps } from "./sorted-apps.ts";

function entry(key, fields = {}) {
  const [project, domain, name] = key.split("/");
  return {
    key,
    project,
    domain,
    name,
    bytes: new Uint8Array(1),
    createdAt: 0,
    updatedAt: 0,
    phase: Phase.ACTIVE,
    createdBy: "",
    ...fields,
  };
}

const sortedOf = (apps) => new SortedApps(new Map(apps.map((app) => [app.key, app])));
const sorted = sortedOf([
  entry("p/dev/api", { createdAt: 3, createdBy: "ann" }),
  entry("p/prod/api", { createdAt: 1, phase: Phase.FAILED }),
  entry("q/dev/Web", { createdAt: 2, artifacts: [{ project: "p", domain: "dev", name: "model", version: "v1" }] }),
]);
const list = (json, allowed?) => listApps(sorted, fromJson(ListRequestSchema, json), allowed);
const filter = (field, fn, ...values) => ({ request: { filters: [{ field, function: fn, values }] } });

test.each([
  [{}, "q/dev/Web p/dev/api p/prod/api"],
  [{ org: "any" }, "q/dev/Web p/dev/api p/prod/api"],
  [{ project: { name: "p" } }, "p/dev/api p/prod/api"],
  [{ project: { name: "p", domain: "prod" } }, "p/prod/api"],
  [{ artifact: { name: "model" } }, "q/dev/Web"],
  [{ artifact: { name: "model", version: "v2" } }, ""],
  [{ request: { sortBy: { key: "created_at" } } }, "p/dev/api q/dev/Web p/prod/api"],
  [
    { request: { sortByFields: [{ key: "name" }, { key: "created_at", direction: "ASCENDING" }] } },
    "p/prod/api p/dev/api q/dev/Web",
  ],
  [filter("name", "CONTAINS_CASE_INSENSITIVE", "wE"), "q/dev/Web"],
  [filter("name", "NOT_ENDS_WITH", "pi"), "q/dev/Web"],
  [filter("status_phase", "VALUE_IN", "DEPLOYMENT_STATUS_FAILED", "stopped"), "p/prod/api"],
  [filter("status_phase", "VALUE_NOT_IN", "ACTIVE"), "p/prod/api"],
  [filter("created_by", "EQUAL", "ann"), "p/dev/api"],
  [filter("created_by", "NOT_EXISTS"), "q/dev/Web p/prod/api"],
])("%j", (request, keys) => {
  expect(
    list(request)
      .apps.map(({ key }) => key)
      .join(" "),
  ).toBe(keys);
});

test("the total counts all pages of what the caller may see", () => {
  expect(list({ includeTotalCount: true, request: { limit: 1 } }, new Reach(["p"]))).toMatchObject({
    apps: [{ key: "p/dev/api" }],
    total: 2,
  });
});

test("a page ends before it outgrows a gRPC message", () => {
  const large = Array.from({ length: 30 }, (_, at) => entry(`p/d/a${at}`, { bytes: new Uint8Array(190_000) }));
  expect(listApps(sortedOf(large), create(ListRequestSchema))).toMatchObject({
    apps: { length: 16 },
    token: expect.stringMatching(/./),
  });
});

test("a filter's values are limited in length and number, and matched without case up to there", () => {
  expect(list(filter("name", "CONTAINS_CASE_INSENSITIVE", "X".repeat(1024))).apps).toEqual([]);
  expect(() => list(filter("name", "CONTAINS_CASE_INSENSITIVE", "X".repeat(1025)))).toThrow(/at most 1024 characters/);
  expect(() => list(filter("name", "VALUE_IN", ...Array(10_001).fill("a")))).toThrow(/at most 10000/);
});

test.each([
  filter("colour", "EQUAL", "red"),
  filter("constructor", "EQUAL", "x"),
  filter("status_phase", "EQUAL", "ASLEEP"),
  filter("name", "EQUAL", "a", "b"),
  { request: { rawFilters: ["eq(name,a)"] } },
  { request: { sortBy: { key: "size" } } },
  { request: { token: "e30" } },
  { request: { token: list({ request: { limit: 1 } }).token, sortBy: { key: "created_at" } } },
  { project: { domain: "dev" } },
])("%j is refused", (request) => {
  expect(() => list(request)).toThrow(expect.objectContaining({ code: Code.InvalidArgument }));
});

test("paging shows each lasting app once and in order, whatever changes between pages and whichever replica answers", () => {
  const app = fc.tuple(fc.nat(30), fc.nat(3)).map(([n, createdAt]) => entry(`p${n % 3}/d/a${n % 11}`, { createdAt }));
  const property = fc.property(
    fc.array(app),
    fc.array(app, { minLength: 40, maxLength: 40 }),
    fc.constantFrom("name", "created_at"),
    fc.nat(1),
    fc.constantFrom(undefined, "p0", "p1", "p2", "p"),
    (initial, churn, key, direction, project) => {
      const apps = new Map(initial.map((one) => [one.key, one]));
      const live = new SortedApps(apps);
      const page = (source, request, name = project) => {
        const filterBy = name ? { case: "project", value: { name } } : undefined;
        return listApps(
          source,
          create(ListRequestSchema, { filterBy, request: { sortBy: { key, direction }, ...request } }),
        );
      };
      const wanted = page(live, {}, null).apps.filter((one) => !project || one.project === project);
      const lasting = new Set(wanted.map((one) => one.key));
      const seen = [];
      let token = "";
      do {
        const answer = page(live, { limit: 3, token });
        expect(answer).toEqual(page(new SortedApps(apps), { limit: 3, token }));
        seen.push(...answer.apps.map((one) => one.key));
        token = answer.token;
        const changed = churn[seen.length % churn.length];
        const before = apps.get(changed.key);
        const after =
          before && changed.createdAt === 0
            ? undefined
            : { ...changed, createdAt: before?.createdAt ?? changed.createdAt };
        if (after) apps.set(changed.key, after);
        else for (const keys of [lasting, apps]) keys.delete(changed.key);
        live.replace(before, after);
      } while (token);
      expect(seen.filter((one) => lasting.has(one))).toEqual([...lasting]);
    },
  );
  return fc.assert(property, { seed: 20261225, numRuns: 200 });
});

test("a caller with narrow rights pages through what a full list shows of their projects", () => {
  const apps = Array.from({ length: 6000 }, (_, at) =>
    entry(`p${at % 7 === 0 ? at % 50 : at % 3}/${at % 2 ? "dev" : "prod"}/a${at % 997}-${at}`, { createdAt: at % 13 }),
  );
  const all = sortedOf(apps);
  const keysFor = (reach, sortBy) => {
    const keys = [];
    let token = "";
    do {
      const page = listApps(all, create(ListRequestSchema, { request: { limit: 500, token, sortBy } }), reach);
      keys.push(...page.apps.map(({ key }) => key));
      token = page.token;
    } while (token);
    return keys;
  };
  const byKey = new Map(apps.map((app) => [app.key, app]));
  for (const sortBy of [undefined, { key: "created_at" }]) {
    const everything = keysFor(Reach.EVERYWHERE, sortBy);
    for (const entries of [[], ["p7"], ["p7", "p14/prod", "none"], ["p0", "p1/dev"], ["p7", "*/dev"]]) {
      const reach = new Reach(entries);
      expect(keysFor(reach, sortBy)).toEqual(everything.filter((key) => reach.covers(byKey.get(key))));
    }
  }
});

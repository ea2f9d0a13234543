import { expect, test } from "vitest";
import { Reach } from "./reach.ts";

const scopeOf = (text) => ({ project: text.split("/")[0], domain: text.split("/")[1] });
const SCOPES = ["red/dev", "red/prod", "blue/dev", "red/", "/dev", "/", "*/dev", "red/*"];

test.each([
  [["red/dev"], ["red/dev"]],
  [
    ["red/dev", "red/prod", "blue/dev"],
    ["red/dev", "red/prod", "blue/dev"],
  ],
  [
    ["red/dev", "red"],
    ["red/dev", "red/prod", "red/", "red/*"],
  ],
  [["*/dev"], ["red/dev", "blue/dev", "/dev", "*/dev"]],
  [["*"], SCOPES],
  [["", "/", "red/", "*/", "/dev", "red/dev/web"], []],
])("%j covers %j, also when it is made again from its entries", (entries, covered) => {
  const reach = new Reach(entries);
  for (const each of [reach, new Reach(reach.entries)])
    expect(SCOPES.filter((scope) => each.covers(scopeOf(scope)))).toEqual(covered);
});

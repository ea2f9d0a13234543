import { join } from "node:path";
import { expect, test } from "vitest";
import { runToEnd } from "../support/run-to-end.ts";
import { RELEASES } from "./releases.ts";

const ROOT = join(import.meta.dirname, "../..");
/** PACKAGE holds every name, number and type, but lets a message move to another file. */
const RULES = JSON.stringify({ version: "v2", modules: [{ path: "proto" }], breaking: { use: ["PACKAGE"] } });

test.each(RELEASES)("the protos break no client of $name", async ({ path }) => {
  const args = ["breaking", "--config", RULES, "--against", path("protos.binpb")];
  const result = await runToEnd(join(ROOT, "node_modules/.bin/buf"), args, { cwd: ROOT });
  expect(result).toMatchObject({ code: 0, stdout: "" });
});

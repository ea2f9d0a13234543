import { createProgram } from "@flyte-apps/cli/program";
import { expect, test } from "vitest";
import { describeCommand } from "./describe-command.ts";
import { RELEASES } from "./releases.ts";

test.each(RELEASES)("every command, argument and flag of $name is still there", ({ read }) => {
  const today = describeCommand(createProgram());
  expect(read("commands.json").filter((fact) => !today.includes(fact))).toEqual([]);
});

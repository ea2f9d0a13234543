import { expect, test } from "vitest";
import { withDetail } from "./pod-health.ts";

test.each([
  [
    "  throw new Error();\n\nError: no module x\n    at load (errors.js:1)\n\nNode.js v24\n",
    "Exits: Error: no module x.",
  ],
  ["Traceback (most recent call last):\r\n  raise KeyError()\r\nKeyError: 'URL'\r\n", "Exits: KeyError: 'URL'."],
  ["panic: nil map\n\ngoroutine 1 [running]:\nmain.main()\n\t/app/main.go:4\n", "Exits: panic: nil map."],
  ["starting\nno port given.\n", "Exits: no port given."],
  ["x".repeat(500), `Exits: ${"x".repeat(400)}...`],
  [" \n", "Exits."],
])("the telling line of a container's last output (%#)", (output, message) => {
  expect(withDetail("Exits", output)).toBe(message);
});

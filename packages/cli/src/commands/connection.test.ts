import { expect, test } from "vitest";
import { endpointUrl } from "./connection.ts";

test.each([
  ["localhost:8090", "http://localhost:8090"],
  ["[::1]:8090", "http://[::1]:8090"],
  ["apps.example:443", "https://apps.example"],
  ["apps.example", "https://apps.example"],
  ["http://apps.example/prefix/", "http://apps.example/prefix"],
])("the endpoint %s is %s", (given, url) => {
  expect(endpointUrl(given)).toBe(url);
});

test.each(["", "ftp://apps.example", "two words:1", "http://me:secret@apps.example"])("refuses %j", (given) => {
  expect(() => endpointUrl(given)).toThrow(/^the endpoint (?!.*secret)/);
});

import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { authenticate } from "./authenticate.ts";
import { authorizationOf, signatureOf, toAmzDate } from "./signature.ts";

const EMPTY = hash("sha256", "");

// The worked examples of Signature Version 4 in Amazon S3's API reference.
test.for([
  ["GET", "/test.txt", {}, { range: "bytes=0-9" }, "f0e8bdb87c964420e857bd35b5d6ed310bd44f0170aba48dd91039c6036bdb41"],
  ["GET", "/", { lifecycle: "" }, {}, "fea454ca298b7da1c68078a5d1bdbfbbe0d65c699e0f91ac7a200a0136783543"],
  [
    "GET",
    "/",
    { prefix: "J", "max-keys": "2" },
    {},
    "34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7",
  ],
  [
    "PUT",
    "/test$file.text",
    {},
    {
      date: "Fri, 24 May 2013 00:00:00 GMT",
      "x-amz-storage-class": "REDUCED_REDUNDANCY",
      "x-amz-content-sha256": hash("sha256", "Welcome to Amazon S3."),
    },
    "98ad721746da40c64f1a55b78f14c238d841ea1380cd77a1b5971af0ece108bd",
  ],
])("%s %s %j is signed as Amazon says", ([method, path, query, more, signature]) => {
  const common = { host: "examplebucket.s3.amazonaws.com", "x-amz-date": "20130524T000000Z" };
  const headers = { ...common, "x-amz-content-sha256": EMPTY, ...more };
  const request = { method, path, query: new Map(Object.entries(query)), headers };
  expect(signatureOf(request, "wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY", "us-east-1")).toBe(signature);
});

const keys = { check: async (_, fits) => fits("secret") };

function signed(at = Date.now()) {
  const headers = { host: "proxy", "x-amz-date": toAmzDate(at), "x-amz-content-sha256": EMPTY };
  const request = { method: "GET", path: "/code/a", query: new Map(), headers };
  const authorization = authorizationOf(request, "red.dev.namespace", "secret", "anywhere");
  return { ...request, headers: { ...headers, authorization } };
}

test("a signature names its tenant", async () => {
  expect(await authenticate(signed(), keys)).toEqual({ project: "red", domain: "dev" });
});

const withHeader = (name, value) => (request) => ({ ...request, headers: { ...request.headers, [name]: value } });

test.for([
  ["another method", (request) => ({ ...request, method: "DELETE" }), "SignatureDoesNotMatch"],
  ["another path", (request) => ({ ...request, path: "/code/b" }), "SignatureDoesNotMatch"],
  ["another query", (request) => ({ ...request, query: new Map([["uploads", ""]]) }), "SignatureDoesNotMatch"],
  ["an unsigned header", withHeader("x-amz-copy-source", "code/b"), "AccessDenied"],
  ["no signature", withHeader("authorization", undefined), "AccessDenied"],
  ["no date", withHeader("x-amz-date", "soon"), "RequestTimeTooSkewed"],
  ["an old date", () => signed(Date.now() - 16 * 60_000), "RequestTimeTooSkewed"],
  ["a date to come", () => signed(Date.now() + 16 * 60_000), "RequestTimeTooSkewed"],
])("a request with %s is refused", async ([, change, code]) => {
  await expect(authenticate(change(signed()), keys)).rejects.toMatchObject({ status: 403, code });
});

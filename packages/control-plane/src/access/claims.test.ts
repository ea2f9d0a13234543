import { expect, test } from "vitest";
import { controlPlaneKeys } from "../config.ts";
import { may } from "./caller.ts";
import { callerFromClaims } from "./claims.ts";

const rules = [
  { claim: "groups", value: "/ml team", projects: ["red"] },
  { claim: "realm_access.roles", value: "viewer", projects: ["*"], readOnly: "true" },
  { claim: "https://example.com/staff", value: "true", projects: ["blue"] },
  { email: "Kim@example.com", projects: ["blue"] },
  { emailDomain: "example.com", projects: ["red"], callOnly: "true" },
];
const { oidc } = controlPlaneKeys.parse({ auth: { oidc: { issuer: "https://a.test", audience: "a", rules } } }).auth;
const verified = (email) => ({ email, email_verified: true });

test.each([
  [{}, "none", "none"],
  [{ groups: ["other", "/ml team"] }, "write", "none"],
  [{ groups: "/ml team" }, "write", "none"],
  [{ groups: ["/ml", "/ML TEAM", "/ml team/sub", ["/ml team"], null] }, "none", "none"],
  [{ realm_access: { roles: ["viewer"] } }, "read", "read"],
  [{ realm_access: "viewer", roles: ["viewer"] }, "none", "none"],
  [{ realm_access: { roles: ["viewer"] }, groups: ["/ml team"] }, "write", "read"],
  [{ "https://example.com/staff": true }, "none", "write"],
  [verified("kim@EXAMPLE.com"), "call", "write"],
  [{ email: "lee@example.com", email_verified: "true" }, "call", "none"],
  [{ email: "kim@example.com" }, "none", "none"],
  [{ email: "kim@example.com", email_verified: "false" }, "none", "none"],
  [verified("\u212Aim@example.com"), "call", "none"],
  [verified("kim@notexample.com"), "none", "none"],
  [verified("kim@sub.example.com"), "none", "none"],
  [verified("kim@example.com@other.test"), "none", "none"],
  [{ ...verified("lee@example.com"), projects: "blue" }, "call", "write"],
  [{ groups: ["/ml team"], projects: ["blue"], read_only: true }, "read", "read"],
  [{ groups: ["/ml team"], projects: ["blue"], call_only: true }, "call", "call"],
])("the claims %j give %s in red and %s in blue", (claims, red, blue) => {
  const caller = callerFromClaims({ sub: "someone", ...claims }, oidc);
  const highest = (project) => ["write", "read", "call"].find((right) => may(caller, right, project)) ?? "none";
  expect([highest("red"), highest("blue")]).toEqual([red, blue]);
});

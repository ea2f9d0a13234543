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
  const highest = (project) =>
    ["write", "read", "call"].find((right) => may(caller, right, { project, domain: "dev" })) ?? "none";
  expect([highest("red"), highest("blue")]).toEqual([red, blue]);
});

const PLACES = ["red/dev", "red/prod", "blue/dev"].map((text) => text.split("/"));

function highestRights(claims, settings = oidc) {
  const caller = callerFromClaims({ sub: "someone", ...claims }, settings);
  const highestIn = ([project, domain]) =>
    ["write", "read", "call"].find((right) => may(caller, right, { project, domain })) ?? "none";
  return PLACES.map(highestIn).join(" ");
}

test.each([
  [{ projects: ["red"] }, "write write none"],
  [{ projects: ["red/*"] }, "write write none"],
  [{ projects: ["red/dev", "red/prod:read"] }, "write read none"],
  [{ projects: "red/dev:write,red:call */dev:read" }, "write call read"],
  [{ projects: ["*:read", "red/dev"] }, "write read read"],
  [{ projects: ["*/*"] }, "write write write"],
  [{ projects: ["red/Dev", "red/de", "dev"] }, "none none none"],
  [{ projects: ["red/dev:write", "red/prod:call"], read_only: true }, "read call none"],
  [{ projects: ["red/dev:write", "red/prod:read"], call_only: true }, "call call none"],
  [{ projects: ["red/prod:read"], groups: ["/ml team"] }, "write write none"],
])("the claims %j give %s in red/dev, red/prod and blue/dev", (claims, expected) => {
  expect(highestRights(claims)).toBe(expected);
});

test("one person's rules give different rights in different domains", () => {
  const rules = [
    { claim: "groups", value: "ml", projects: ["red/dev", "*/dev:call"] },
    { claim: "groups", value: "ml", projects: ["red/prod:write"], readOnly: "true" },
  ];
  const settings = controlPlaneKeys.parse({ auth: { oidc: { issuer: "https://a.test", audience: "a", rules } } });
  expect(highestRights({ groups: ["ml"] }, settings.auth.oidc)).toBe("write read call");
});

test.each([
  "red/",
  "*/",
  "/dev",
  "/",
  "red//dev",
  "red/dev/",
  "red/dev/web",
  "red/ ",
  "red /dev",
  "red/dev\n",
  "red/d*",
  "red/:read",
  "red:",
  ":read",
  "red:READ",
  "red:admin",
  "red:read:write",
  "red:read/dev",
])("the entry %j gives nothing in a claim, and is refused in a token or a rule", (entry) => {
  expect(highestRights({ projects: [entry] })).toBe("none none none");
  const projects = [entry];
  const token = { subject: "ci", token: "0123456789abcdef", projects };
  const oidc = { issuer: "https://a.test", audience: "a", rules: [{ email: "a@b.c", projects }] };
  for (const auth of [{ tokens: [token] }, { oidc }])
    expect(() => controlPlaneKeys.parse({ auth })).toThrow("must be PROJECT or PROJECT/DOMAIN");
});

import { gateKeys, type ServerConfig, type ServerContext } from "@flyte-apps/server";
import {
  duration,
  flag,
  httpUrl,
  integer,
  listOf,
  matching,
  neverEmpty,
  section,
  text,
  token,
} from "@flyte-apps/server/config";
import type { z } from "zod";
import { PROJECT_ENTRY_RULE, parseProjectEntry } from "./project-entry.ts";

const origin = text.refine(
  (value) => value === "*" || URL.parse(value)?.origin === value,
  'must be "*" or an origin such as https://ui.example.com, with no path or final slash',
);

const projects = listOf(text.refine((entry) => parseProjectEntry(entry) !== undefined, PROJECT_ENTRY_RULE));
const limits = { readOnly: flag.default(false), callOnly: flag.default(false) };

const rule = section({
  claim: text
    .refine((name) => name !== "email", "must not be email; use the key email, which checks that it is verified")
    .optional(),
  value: text.optional(),
  email: matching(/^[^@\s*]+@[^@\s*]+$/, "one address; emailDomain takes a whole domain").optional(),
  emailDomain: matching(/^[^@\s*]+$/, "a domain such as example.com").optional(),
  projects,
  ...limits,
}).refine(
  ({ claim, value, email, emailDomain }) =>
    !claim === !value && [claim, email, emailDomain].filter(Boolean).length === 1,
  "must have either claim and value, or email, or emailDomain",
);

const oidc = section({
  issuer: httpUrl,
  audience: text,
  jwksUrl: httpUrl.optional(),
  projectsClaim: text.default("projects"),
  readOnlyClaim: text.default("read_only"),
  callOnlyClaim: text.default("call_only"),
  rules: listOf(rule).default([]),
  clientId: text.optional(),
  redirectUri: httpUrl.default("http://localhost:53593/callback"),
  scopes: listOf(text).default(["openid", "profile", "email", "offline_access"]),
});

const staticToken = section({ subject: text, token, projects: projects.optional(), ...limits });

/** The value of `apps.auth.tokens`, and the content of each of `apps.auth.tokenFiles`. */
export const tokenList = listOf(staticToken).superRefine((list, context) => {
  const seen = new Set<string>();
  for (const [index, { token }] of list.entries()) {
    if (seen.has(token)) context.addIssue({ code: "custom", path: [index, "token"], message: "is given twice" });
    seen.add(token);
  }
});

const authKeys = section({
  open: flag.default(false),
  tokens: tokenList.default([]),
  tokenFiles: listOf(text).default([]),
  oidc: oidc.optional(),
});

export function canAuthenticate({ tokens, tokenFiles, oidc }: AuthSettings): boolean {
  return tokens.length > 0 || tokenFiles.length > 0 || oidc !== undefined;
}

const auth = authKeys
  .refine((keys) => keys.open || canAuthenticate(keys), {
    path: ["tokens"],
    error: "is empty and there is no tokenFiles or oidc, so nobody could be let in",
  })
  .refine((keys) => !(keys.open && canAuthenticate(keys)), {
    path: ["open"],
    error: "lets anyone in, so it cannot stand beside tokens, tokenFiles or oidc",
  });

/** Browsers keep the gate's cookies only over TLS and on localhost. */
const loginUrl = text.refine((value) => {
  const url = URL.parse(value);
  const isSecure = url?.protocol === "https:" || (url?.protocol === "http:" && url.hostname.endsWith(".localhost"));
  return isSecure && url?.origin === value;
}, "must be an https origin such as https://login.apps.example.com, with no path or final slash");

const gate = gateKeys.extend({
  loginUrl: loginUrl.optional(),
  clientId: text.optional(),
  clientSecret: text.trim().optional(),
  keyFile: text.optional(),
  scopes: listOf(text)
    .refine((scopes) => scopes.includes("openid"), "must include openid")
    .default(["openid", "profile", "email"]),
  sessionSecret: text.trim().min(32, "must be at least 32 characters: openssl rand -hex 32").optional(),
  sessionTtl: duration.refine((ms) => ms >= 1000, "must be at least 1s").default(8 * 3_600_000),
});

/** The control plane's keys under `apps`. */
export const controlPlaneKeys = section({
  cacheTtl: duration.default(30_000),
  cacheMaxMegabytes: integer(1, 16_384).default(64),
  maxWritesPerCaller: integer(1, 10_000).default(32),
  internalAppServiceUrl: httpUrl
    .refine((url) => !/\/internal\/?$/.test(url), "must not end in /internal, which is added")
    .default("http://localhost:8091"),
  console: section({ enabled: flag.default(true) }).prefault({}),
  cors: section({ allowedOrigins: listOf(origin).default([]) }).prefault({}),
  auth: neverEmpty(auth.default({ open: false, tokens: [], tokenFiles: [] })),
  gate: neverEmpty(gate.prefault({})),
});

/** Durations are in milliseconds. */
export type ControlPlaneSettings = z.output<typeof controlPlaneKeys>;
export type AuthSettings = z.output<typeof authKeys>;
export type StaticToken = z.output<typeof staticToken>;
export type OidcSettings = z.output<typeof oidc>;
export type ControlPlaneContext = ServerContext<ServerConfig & { apps: ControlPlaneSettings }>;

import type { ServerConfig, ServerContext } from "@flyte-apps/server";
import { duration, flag, httpUrl, integer, listOf, section, text, token } from "@flyte-apps/server/config";
import type { z } from "zod";

const origin = text.refine(
  (value) => value === "*" || URL.parse(value)?.origin === value,
  'must be "*" or an origin such as https://ui.example.com, with no path or final slash',
);

const auth = section({
  tokens: listOf(
    section({
      subject: text.min(1, "must not be empty"),
      token,
      readOnly: flag.default(false),
      projects: listOf(text).optional(),
    }),
  ).default([]),
  oidc: section({
    issuer: httpUrl,
    audience: text.min(1, "must not be empty"),
    jwksUrl: httpUrl.optional(),
    projectsClaim: text.default("projects"),
    readOnlyClaim: text.default("read_only"),
  }).optional(),
});

/** The control plane's keys under `apps`. */
export const controlPlaneKeys = section({
  cacheTtl: duration.default(30_000),
  cacheMaxMegabytes: integer(1, 16_384).default(64),
  internalAppServiceUrl: httpUrl
    .refine((url) => !/\/internal\/?$/.test(url), "must not end in /internal, which is added")
    .default("http://localhost:8091"),
  console: section({ enabled: flag.default(true) }).prefault({}),
  cors: section({ allowedOrigins: listOf(origin).default([]) }).prefault({}),
  auth: auth.prefault({}),
});

/** Durations are in milliseconds. */
export type ControlPlaneSettings = z.output<typeof controlPlaneKeys>;
export type ControlPlaneContext = ServerContext<ServerConfig & { apps: ControlPlaneSettings }>;

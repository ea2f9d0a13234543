import { z } from "zod";
import { DNS_LABEL, DNS_SUBDOMAIN, envNameProblem, isLabelKey, LABEL_VALUE } from "../kube-names.ts";
import { duration, flag, httpUrl, integer, listOf, matching, oneOf, section, text, token } from "./values.ts";

const port = integer(0, 65535);
const labelKey = text.refine(isLabelKey, "must be a Kubernetes label key");
const timeout = duration.refine((ms) => ms >= 1000, "must be at least 1s");
const origin = text.refine(
  (value) => value === "*" || URL.parse(value)?.origin === value,
  'must be "*" or an origin such as https://ui.example.com, with no path or final slash',
);

const envMap = z.record(
  text,
  text.nullable().transform((value) => value ?? ""),
);
const envVars = z
  .union([envMap, z.array(envMap)], "must be a map of names to text, or a list of such maps")
  .transform((value): Record<string, string> => (Array.isArray(value) ? Object.assign({}, ...value) : value))
  .superRefine((vars, context) => {
    for (const name of Object.keys(vars)) {
      const message = envNameProblem(name);
      if (message) context.addIssue({ code: "custom", path: [name], message });
    }
  });

const suffixTemplate = text.refine(
  (template) => /^[a-z0-9-]+$/i.test(template.replace(/\{\{\s*(project|domain)\s*\}\}/g, "x")),
  "may hold only letters, digits, hyphens, {{ project }} and {{ domain }}",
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

const server = section({
  host: text.optional(),
  metricsPort: port.default(0),
  logLevel: oneOf("debug", "info", "warn", "error", "silent").default("info"),
  maxStreams: integer(1, 1_000_000).default(10_000),
  shutdownDelay: duration.default(0),
  shutdownTimeout: duration.default(20_000),
  tls: section({ certFile: text, keyFile: text }).optional(),
});

const apps = section({
  cacheTtl: duration.default(30_000),
  cacheMaxMegabytes: integer(1, 16_384).default(64),
  internalAppServiceUrl: httpUrl
    .refine((url) => !/\/internal\/?$/.test(url), "must not end in /internal, which is added")
    .default("http://localhost:8091"),
  internalToken: token.optional(),
  console: section({ enabled: flag.default(true) }).prefault({}),
  cors: section({ allowedOrigins: listOf(origin).default([]) }).prefault({}),
  auth: auth.prefault({}),
  server: server.prefault({}),
});

const internalApps = section({
  enabled: flag.default(false),
  namespace: matching(DNS_LABEL, "a Kubernetes namespace's name").default("flyte"),
  baseDomain: matching(DNS_SUBDOMAIN, "a lower-case domain name, without scheme or port").optional(),
  scheme: oneOf("https", "http").default("https"),
  ingressAppsPort: port.default(0),
  defaultRequestTimeout: timeout.default(300_000),
  maxRequestTimeout: timeout.default(3_600_000),
  defaultEnvVars: envVars.default({}),
  defaultServiceAccount: matching(DNS_SUBDOMAIN, "a service account's name").optional(),
  namespacedNameSuffixTemplate: suffixTemplate.default("{{ project }}-{{ domain }}"),
  watchBufferSize: integer(1, 100_000).default(100),
  rawOutputDataPrefix: text.optional(),
  secretMode: oneOf("kubernetes", "flyte").default("kubernetes"),
  requireAllowAnonymous: flag.default(false),
  accelerators: section({
    deviceLabel: labelKey.default("k8s.amazonaws.com/accelerator"),
    partitionLabel: labelKey.default("k8s.amazonaws.com/gpu-partition-size"),
    tpuDeviceLabel: labelKey.default("cloud.google.com/gke-tpu-accelerator"),
    tpuPartitionLabel: labelKey.default("cloud.google.com/gke-tpu-topology"),
    deviceNames: z.record(text, matching(LABEL_VALUE, "a Kubernetes label value"), "must be a map").default({}),
  }).prefault({}),
});

export const configSchema = z.object({ apps: apps.prefault({}), internalApps: internalApps.prefault({}) });

/** Durations are in milliseconds. */
export type Config = z.output<typeof configSchema>;

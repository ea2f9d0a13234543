import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { loadConfig } from "./config.ts";

const folder = mkdtempSync(join(tmpdir(), "config-"));
afterAll(() => rmSync(folder, { recursive: true }));

function load(content, environment = {}) {
  writeFileSync(join(folder, "config.yaml"), content);
  return loadConfig(join(folder, "config.yaml"), environment);
}

test("the defaults", () => {
  expect(load("")).toEqual(loadConfig(undefined, {}));
  expect(load("apps:\ninternalApps:\n  baseDomain:\n")).toMatchObject({
    apps: { cacheTtl: 30_000, internalAppServiceUrl: "http://localhost:8091" },
    internalApps: {
      enabled: false,
      namespace: "flyte",
      scheme: "https",
      ingressAppsPort: 0,
      defaultRequestTimeout: 300_000,
      maxRequestTimeout: 3_600_000,
      defaultEnvVars: {},
      namespacedNameSuffixTemplate: "{{ project }}-{{ domain }}",
      watchBufferSize: 100,
    },
  });
});

test.each([
  ["0", 0],
  ["1h30m", 5_400_000],
  ["1.5s", 1500],
  ['"250ms"', 250],
])("the duration %s", (text, ms) => {
  expect(load(`apps: {cacheTtl: ${text}}`).apps.cacheTtl).toBe(ms);
});

const CLEAN = "apps:\n  cacheTtl: 5s\ninternalApps:\n  enabled: true\n  ingressAppsPort: 8080\n";

test.each([
  ["CRLF and a BOM", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
  ["snake_case", CLEAN.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)],
  ["several documents", `---\n${CLEAN.replace("internalApps", "---\ninternalApps")}---\n`],
  ["quoted values", CLEAN.replace(/: (\w+)/g, ': "$1"')],
  ["Flyte's other sections", `server: {port: 1}\nplugins:\n  k8s: [a]\n${CLEAN}`],
  ["JSON", '{"apps": {"cacheTtl": "5s"}, "internalApps": {"enabled": true, "ingressAppsPort": 8080}}'],
])("a file with %s reads like a clean one", (_, content) => {
  expect(load(content)).toEqual(load(CLEAN));
});

test.each(["{A: 1.10, b_c: true, E: }", "[{A: 1.10}, {b_c: true}, {E: }]"])(
  "default variables %s stay as typed",
  (vars) => {
    expect(load(`internalApps: {defaultEnvVars: ${vars}}`).internalApps.defaultEnvVars).toEqual({
      A: "1.10",
      b_c: "true",
      E: "",
    });
  },
);

test("the environment overrides the file", () => {
  const environment = {
    FLYTE_APPS_CACHE_TTL: "0",
    FLYTE_INTERNAL_APPS_DEFAULT_ENV_VARS: "{A: 1}",
    FLYTE_APPS_AUTH_TOKENS: '[{"subject": "ci", "token": "0123456789abcdef", "read_only": true}]',
    FLYTE_APPS_PORT: "tcp://10.0.0.1:8090",
  };
  expect(load(CLEAN, environment)).toMatchObject({
    apps: { cacheTtl: 0, auth: { tokens: [{ subject: "ci", readOnly: true }] } },
    internalApps: { enabled: true, defaultEnvVars: { A: "1" } },
  });
});

test.each([
  ["apps: {cacheTtl: 30}", "apps.cacheTtl: must be a duration"],
  ["apps: {cacheTtl: -1s}", "apps.cacheTtl: must be a duration"],
  ["apps: {cacheTll: 1s}", "apps.cacheTll: unknown key"],
  ["apps: {cacheTtl: 1s, cache_ttl: 2s}", "apps.cacheTtl: is given twice"],
  ["apps: on", "apps: must be a map"],
  ["apps: {internalAppServiceUrl: localhost:8091}", "apps.internalAppServiceUrl: must be an http"],
  ["apps: {auth: {tokens: [{subject: a}]}}", "apps.auth.tokens[0].token: is required"],
  ["internalApps: {enabled: maybe}", "internalApps.enabled: must be true or false"],
  ["internalApps: {ingressAppsPort: 70000}", "internalApps.ingressAppsPort: must be a whole number"],
  ["internalApps: {baseDomain: 'https://a.b'}", "internalApps.baseDomain: must be"],
  ["internalApps: {defaultEnvVars: {PORT: 1}}", "internalApps.defaultEnvVars.PORT: is reserved"],
  ["internalApps: {namespacedNameSuffixTemplate: '{{ org }}'}", "internalApps.namespacedNameSuffixTemplate: may hold"],
  ["- a", "must hold a map"],
  ["apps: [", "config.yaml"],
  [Buffer.from("\uFEFFapps: {}", "utf16le"), "utf-8"],
])("%s is refused", (content, message) => {
  expect(() => load(content)).toThrow(message);
});

test("a syntax error names its line without quoting it", () => {
  expect(() => load("apps:\n  internalToken: s3cret: x\n")).toThrow(/^(?!.*s3cret).*line 2, column \d+$/s);
});

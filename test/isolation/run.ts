import { spawnSync } from "node:child_process";
import { parseArgs } from "node:util";

const USAGE = `usage: pnpm isolation --url URL [--token TOKEN] [--no-gate] [--gateway [https://]HOST:PORT] [--image IMAGE]
  [--knative-gateway HOST:PORT] [--activator HOST:PORT] [--data-plane HOST:PORT|none]
  [--open HOST:PORT]... [--closed HOST:PORT]... [network] [calls] [secrets] [code]`;
const PARTS = ["network", "calls", "secrets", "code"];

const text = { type: "string" } as const;
const { values, positionals } = parseArgs({
  options: {
    url: text,
    token: text,
    gateway: text,
    image: text,
    "no-gate": { type: "boolean" },
    "knative-gateway": { ...text, default: "kourier-internal.kourier-system.svc:80" },
    activator: { ...text, default: "activator-service.knative-serving.svc:80" },
    "data-plane": { ...text, default: "flyte-apps-data-plane.flyte-apps.svc:8091" },
    open: { ...text, multiple: true },
    closed: { ...text, multiple: true },
  },
  allowPositionals: true,
});
if (!values.url || positionals.some((part) => !PARTS.includes(part))) {
  console.error(USAGE);
  process.exit(2);
}
const { token = process.env.FLYTE_APPS_TOKEN, image, activator, open, closed } = values;
const target = {
  url: values.url.replace(/\/$/, ""),
  token,
  isGated: Boolean(token) && !values["no-gate"],
  gateway: values.gateway?.replace(/\/$/, ""),
  image,
  knativeGateway: values["knative-gateway"],
  activator,
  dataPlane: values["data-plane"] === "none" ? undefined : values["data-plane"],
  open,
  closed,
  parts: positionals.length > 0 ? positionals : PARTS,
};
const env = { ...process.env, ISOLATION_TARGET: JSON.stringify(target) };
process.exit(
  spawnSync("vitest", ["run", "--project", "isolation", "--reporter", "verbose"], { env, stdio: "inherit" }).status ??
    1,
);

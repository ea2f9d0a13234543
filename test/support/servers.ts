import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { freePort } from "@flyte-apps/local-cluster";

export const MAIN = fileURLToPath(new URL("../../packages/cli/src/main.ts", import.meta.url));
export const INTERNAL_TOKEN = "token-between-the-planes";

export interface LaunchOptions {
  config?: { apps?: object; internalApps?: object };
  env?: Record<string, string>;
  args?: string[];
  port?: number;
  /** False returns as soon as the port answers. */
  ready?: boolean;
  /** The script to run in place of the sources. */
  entry?: string;
}

export type Launched = Awaited<ReturnType<typeof launch>>;

export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), "flyte-apps-test-"));
  process.once("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Most tests are not about access, so a server whose test says nothing of `apps.auth` is open. */
function openUnlessSet(command: string, { config, env = {} }: LaunchOptions) {
  const isSet = "auth" in (config?.apps ?? {}) || Object.keys(env).some((name) => name.startsWith("FLYTE_APPS_AUTH_"));
  return isSet || command === "dev" ? {} : { FLYTE_APPS_AUTH_OPEN: "true" };
}

/** Another test's process can take a free port before the server has started. */
const wasTaken = (port: number, output: string) => new RegExp(`port ${port}\\b.*EADDRINUSE`).test(output);

/** Runs a `flyte-apps` server command as a process on loopback. */
export async function launch(command: string, options: LaunchOptions = {}) {
  const port = options.port ?? (await freePort());
  const file = join(scratchFolder(), "config.json");
  writeFileSync(file, JSON.stringify({ apps: {}, ...options.config }));
  const args = [options.entry ?? MAIN, command, "--config", file, "--port", String(port), ...(options.args ?? [])];
  const env = {
    ...process.env,
    FLYTE_APPS_SERVER_HOST: "127.0.0.1",
    ...openUnlessSet(command, options),
    ...options.env,
  };
  const child = spawn(process.execPath, args, { env, stdio: ["ignore", "pipe", "pipe"] });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill).setMaxListeners(0);
  const exited = once(child, "close").finally(() => process.off("exit", kill));
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      output += text;
      // Cutting copies it all, which at each line would take a benchmark's CPU.
      if (output.length > 2_000_000) output = output.slice(-1_000_000);
    });
  }

  const url = `http://127.0.0.1:${port}`;
  const probe = `${url}/${options.ready === false ? "healthz" : "readyz"}`;
  for (const deadline = Date.now() + 120_000; !(await fetch(probe).catch(() => undefined))?.ok; await sleep(50)) {
    if (child.exitCode === null && Date.now() < deadline) continue;
    kill();
    await exited;
    if (options.port === undefined && wasTaken(port, output)) return launch(command, options);
    throw new Error(`${command} did not start:\n${output}`);
  }
  return {
    url,
    port,
    pid: child.pid as number,
    /** Its standard output and error so far. */
    output: () => output,
    /** Resolves to the exit code. */
    async stop(signal: NodeJS.Signals = "SIGTERM"): Promise<number | null> {
      child.kill(signal);
      return (await exited)[0];
    },
  };
}

export async function launchDev({
  stateDir = scratchFolder(),
  ...options
}: LaunchOptions & { stateDir?: string } = {}) {
  const gatewayPort = await freePort();
  const args = ["--state-dir", stateDir, "--gateway-port", String(gatewayPort), ...(options.args ?? [])];
  try {
    return { ...(await launch("dev", { ...options, args })), gatewayPort, stateDir };
  } catch (error) {
    if (!wasTaken(gatewayPort, error.message)) throw error;
    return launchDev({ stateDir, ...options });
  }
}

export function launchDataPlane(kubeconfig: string, options: LaunchOptions = {}) {
  const env = {
    KUBECONFIG: kubeconfig,
    FLYTE_APPS_INTERNAL_TOKEN: INTERNAL_TOKEN,
    FLYTE_INTERNAL_APPS_ENABLED: "true",
  };
  return launch("data-plane", { ...options, env: { ...env, ...options.env } });
}

export function launchControlPlane(dataPlaneUrl: string, options: LaunchOptions = {}) {
  const env = { FLYTE_APPS_INTERNAL_APP_SERVICE_URL: dataPlaneUrl, FLYTE_APPS_INTERNAL_TOKEN: INTERNAL_TOKEN };
  return launch("control-plane", { ...options, env: { ...env, ...options.env } });
}

/** The `internalApps` settings that make public URLs point at a local gateway. */
export function servedAt(gatewayPort: number) {
  return { scheme: "http", baseDomain: "localhost", ingressAppsPort: gatewayPort, publicRoutes: "all" };
}

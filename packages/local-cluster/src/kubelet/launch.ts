import { statSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { beside, type Cluster, KNATIVE, type Pod, type PodContainer, type StringMap } from "@flyte-apps/kube";
import { declaredPort } from "../knative/manifests.ts";
import { ConfigSources, type Mount } from "./config-sources.ts";
import { LaunchError } from "./launch-error.ts";
import { writePythonHook } from "./python-hook.ts";

/** Enough to find and run programs. The rest of the host's environment may hold credentials. */
const INHERITED = /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LC_[A-Z]+|VIRTUAL_ENV)$/;
/** Without `.svc`, a Service's host could not be told from one on the internet. */
const CLUSTER_URL = /(\b(?:http|ws):\/\/[^\s/.]+\.[a-z0-9-]+)\.svc(?:\.cluster\.local)?(?::80)?(?![\w.:-])/g;
const FLYTE_SECRETS = "/etc/flyte/secrets";

/** What all containers on this machine share. */
export interface Host {
  cluster: Cluster;
  /** Where commands run, unless the container names a directory. */
  workingDir: string;
  /** Variables that every app gets, below its own. */
  hostEnv: StringMap;
  /** Opens a port at which one pod calls other apps. All processes share an address, so the port tells who calls. */
  openCallPort: (pod: Pod) => Promise<{ port: number; close(): Promise<void> }>;
}

/** What one run of a container has to itself. */
export interface Allotment {
  port: number;
  /** Where it calls other apps. */
  callPort: number;
  /** Empty and private. It is removed after the run. */
  folder: string;
}

export interface Launch {
  /** As the container gives it. It is expanded only for the system, since a variable in it may be a secret. */
  command: string[];
  /** The container's own variables, which the command may refer to. */
  variables: Map<string, string>;
  env: StringMap;
  cwd: string;
}

/** Reads the container's Secrets, fills the run's folder, and says how to start the process. */
export async function prepareLaunch(pod: Pod, container: PodContainer, host: Host, own: Allotment): Promise<Launch> {
  const sources = new ConfigSources(beside(host.cluster, pod));
  const mounts = await sources.mounts(container, pod.spec?.volumes);
  const variables = await containerVariables(pod, container, sources, host, own);
  if (!container.command?.[0]) {
    throw new LaunchError(
      `container "${container.name}" has no command. The local cluster does not pull images, so it cannot run the entrypoint of ${container.image}: give the app a command`,
    );
  }
  const command = [...container.command, ...(container.args ?? [])];
  const cwd = unpacksBundle(command) ? join(own.folder, "work") : resolve(host.workingDir, container.workingDir ?? "");
  if (unpacksBundle(command)) await mkdir(cwd);
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new LaunchError(`working directory ${cwd} not found`);
  }

  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  const env = Object.fromEntries([...inherited, ...variables]) as StringMap;
  const mountRoot = join(own.folder, "mounts");
  const mountPaths = await writeMounts(mountRoot, mounts);
  if (mountPaths.includes(FLYTE_SECRETS)) env.FLYTE_SECRETS_DEFAULT_DIR = join(mountRoot, FLYTE_SECRETS);
  const hook = join(own.folder, "python");
  await writePythonHook(hook, { declaredPort: declaredPort(container), assignedPort: own.port, mountPaths, mountRoot });
  env.PYTHONPATH = env.PYTHONPATH ? hook + delimiter + env.PYTHONPATH : hook;
  return { command, variables, env, cwd };
}

/** Kubernetes' expansion: `$(NAME)` if that is defined, and `$$` for a dollar sign. */
export function expand(text: string, variables: Map<string, string>): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (match, name?: string) =>
    name === undefined ? "$" : (variables.get(name) ?? match),
  );
}

async function containerVariables(
  pod: Pod,
  container: PodContainer,
  sources: ConfigSources,
  host: Host,
  own: Allotment,
) {
  const { [KNATIVE.service]: service = "", [KNATIVE.revision]: revision = "" } = pod.metadata.labels ?? {};
  const variables = new Map([
    ...Object.entries(host.hostEnv),
    ...(await sources.envFrom(container)),
    ...Object.entries({ PORT: String(own.port), K_SERVICE: service, K_CONFIGURATION: service, K_REVISION: revision }),
  ]);
  for (const { name, value, valueFrom } of container.env ?? []) {
    const text = valueFrom
      ? await sources.variable(valueFrom)
      : expand(withLocalUrls(String(value ?? ""), own.callPort), variables);
    if (text !== undefined) variables.set(name, text);
  }
  return variables;
}

/** This machine has no cluster DNS, so the cluster-local URLs of apps are pointed at the pod's own gateway. */
function withLocalUrls(text: string, callPort: number): string {
  return text.replace(CLUSTER_URL, `$1.localhost:${callPort}`);
}

/** Flyte's `fserve` unpacks a bundle over its working directory, and reuses one that it finds there. */
function unpacksBundle([program = "", ...args]: string[]): boolean {
  return basename(program) === "fserve" && args.some((arg) => /^--(tgz|pkl)(=|$)/.test(arg));
}

/** Writes the files under `root`, and returns the paths that they stand in for. */
async function writeMounts(root: string, mounts: Mount[]): Promise<string[]> {
  for (const [path, content] of mounts.flatMap(({ files }) => [...files])) {
    await mkdir(dirname(join(root, path)), { recursive: true, mode: 0o700 });
    await writeFile(join(root, path), content, { mode: 0o600 });
  }
  // Flyte's secrets are mounted one by one, but an app may list the folder that holds them.
  return mounts.map(({ path }) => (path.startsWith(`${FLYTE_SECRETS}/`) ? FLYTE_SECRETS : path));
}

import { statSync } from "node:fs";
import { resolve } from "node:path";
import { KNATIVE, type Pod, type PodContainer, type StringMap } from "@flyte-apps/kube";

/** Enough to find and run programs. The rest of the host's environment may hold credentials. */
const INHERITED = /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LC_[A-Z]+|VIRTUAL_ENV)$/;

export interface Launch {
  file: string;
  args: string[];
  env: StringMap;
  cwd: string;
}

/** A container that cannot be started, with the kubelet's waiting reason. */
export class LaunchError extends Error {
  readonly reason: string;

  constructor(message: string, reason = "CreateContainerError") {
    super(message);
    this.reason = reason;
  }
}

export function planLaunch(pod: Pod, container: PodContainer, port: number, workingDir: string): Launch {
  refuseMissingSources(pod, container);
  if (!container.command?.[0]) {
    throw new LaunchError(
      `container "${container.name}" has no command. The local cluster does not pull images, so it cannot run the entrypoint of ${container.image}: give the app a command`,
    );
  }
  const cwd = resolve(workingDir, container.workingDir ?? "");
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory())
    throw new LaunchError(`working directory ${cwd} not found`);

  const { [KNATIVE.service]: service = "", [KNATIVE.revision]: revision = "" } = pod.metadata.labels ?? {};
  const own = new Map(
    Object.entries({ PORT: String(port), K_SERVICE: service, K_CONFIGURATION: service, K_REVISION: revision }),
  );
  for (const { name, value = "", valueFrom } of container.env ?? [])
    if (!valueFrom) own.set(name, expand(String(value), own));
  const [file = "", ...args] = [...container.command, ...(container.args ?? [])].map((word) => expand(word, own));
  const inherited = Object.entries(process.env).filter(([name]) => INHERITED.test(name));
  return { file, args, cwd, env: Object.fromEntries([...inherited, ...own]) as StringMap };
}

/** Kubernetes' expansion: `$(NAME)` if that is defined, and `$$` for a dollar sign. */
export function expand(text: string, variables: Map<string, string>): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (match, name?: string) =>
    name === undefined ? "$" : (variables.get(name) ?? match),
  );
}

type Reference = { name?: string; secretName?: string; optional?: boolean } | undefined;

function refuseMissingSources(pod: Pod, container: PodContainer): void {
  const holders = [
    ...(container.env ?? []).map(({ valueFrom }) => valueFrom ?? {}),
    ...((container.envFrom ?? []) as object[]),
    ...(pod.spec?.volumes ?? []),
  ] as Record<string, Reference>[];
  for (const holder of holders) {
    const secret = holder.secretKeyRef ?? holder.secretRef ?? holder.secret;
    const reference = secret ?? holder.configMapKeyRef ?? holder.configMapRef ?? holder.configMap;
    if (!reference || reference.optional) continue;
    const kind = secret ? "Secret" : "ConfigMap";
    const missing = `${kind.toLowerCase()} "${reference.secretName ?? reference.name}" not found`;
    throw new LaunchError(`${missing}: the local cluster has no ${kind}s`, "CreateContainerConfigError");
  }
}

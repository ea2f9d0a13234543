import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { readYamlFile } from "@flyte-apps/server/yaml-file";
import { messageOf, SetupError } from "@flyte-apps/shared";
import { type Cluster, KubeConfig, type User } from "@kubernetes/client-node";

/** The current context of a kubeconfig. */
export interface KubeContext {
  cluster: Cluster;
  user: User & { tokenFile?: string };
}

interface KubeconfigFile {
  users?: { name?: string; user?: { tokenFile?: string } }[];
}

/** Reads this file, or else those in $KUBECONFIG, ~/.kube/config or the pod's service account. */
export function readKubeconfig(file: string | undefined): KubeContext {
  const files = file ? [file] : defaultFiles();
  // With neither, the client would try localhost:8080, where some other program may listen.
  if (files.length === 0 && !process.env.KUBERNETES_SERVICE_HOST) {
    throw new SetupError("there is no kubeconfig; set KUBECONFIG or run inside a cluster");
  }
  const config = new KubeConfig();
  try {
    if (file) config.loadFromFile(file);
    else if (files.length > 0) config.loadFromDefault();
    else config.loadFromCluster();
    const cluster = config.getCurrentCluster();
    if (!cluster?.server) throw new Error("it has no current cluster");
    return { cluster, user: completed(config.getCurrentUser() ?? { name: "anonymous" }, files) };
  } catch (error) {
    throw new SetupError(`cannot read the kubeconfig: ${messageOf(error).split("\n")[0]}`);
  }
}

function defaultFiles(): string[] {
  const listed = process.env.KUBECONFIG?.split(delimiter).filter(Boolean) ?? [];
  return listed.length > 0 ? listed : [join(homedir(), ".kube", "config")].filter(existsSync);
}

/** The client drops `tokenFile`, and does not know that it and a plugin's path are relative to their kubeconfig. */
function completed(user: User, files: string[]): KubeContext["user"] {
  for (const file of files) {
    const [content] = readYamlFile(file) as (KubeconfigFile | undefined)[];
    const entry = content?.users?.find(({ name }) => name === user.name);
    if (!entry) continue;
    const beside = (path: string) => resolve(dirname(file), path);
    const tokenFile = entry.user?.tokenFile;
    const exec = user.exec?.command?.includes("/") ? { ...user.exec, command: beside(user.exec.command) } : user.exec;
    return { ...user, exec, tokenFile: tokenFile && beside(tokenFile) };
  }
  return user;
}

import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";

const PROGRAMS = {
  etcd: "etcd",
  kubeApiserver: "kube-apiserver",
  kubectl: "kubectl",
  helm: "helm",
  grpcurl: "grpcurl",
  weed: "weed",
  caddy: "caddy",
  prometheus: "prometheus",
};
const PACKAGES = [
  "kubernetes-server=1.34",
  "kubernetes-client=1.34",
  "etcd",
  "kubernetes-helm",
  "grpcurl",
  "seaweedfs",
  "caddy",
  "prometheus",
];
const PREFIX = join(import.meta.dirname, "../../.cache/tools");

export type Tools = Record<keyof typeof PROGRAMS, string>;

let tools: Promise<Tools> | undefined;

/** The paths of the programs that cluster tests run: from PATH, or else installed once from conda-forge. */
export function ensureTools(): Promise<Tools> {
  tools ??= findOrInstall();
  return tools;
}

async function findOrInstall(): Promise<Tools> {
  const missing = Object.values(PROGRAMS).filter((program) => !find(program));
  if (missing.length > 0) {
    await promisify(execFile)("micromamba", [
      "create",
      "-y",
      "-q",
      "-p",
      PREFIX,
      "-c",
      "conda-forge",
      ...PACKAGES,
    ]).catch((cause) => {
      throw new Error(`${missing.join(", ")} not on PATH, and micromamba failed: ${cause.message}`, { cause });
    });
  }
  return Object.fromEntries(Object.entries(PROGRAMS).map(([key, program]) => [key, find(program)])) as Tools;
}

function find(program: string): string | undefined {
  const folders = [...(process.env.PATH ?? "").split(delimiter), join(PREFIX, "bin")];
  return folders.map((folder) => join(folder, program)).find(existsSync);
}

import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import type { Cluster, PodContainer, Volume } from "@flyte-apps/kube";
import { LaunchError } from "./launch-error.ts";

/** How a variable or a volume names a Secret or a ConfigMap. */
interface Reference {
  name?: string;
  secretName?: string;
  key?: string;
  items?: { key: string; path: string }[];
  optional?: boolean;
}

type VariableSource = { secretKeyRef?: Reference; configMapKeyRef?: Reference };
type EnvFromSource = { prefix?: string; secretRef?: Reference; configMapRef?: Reference };
type VolumeSource = { secret?: Reference; configMap?: Reference; projected?: { sources?: VolumeSource[] } };
type Values = Map<string, Buffer>;

export interface Mount {
  /** Where the container expects it: a folder, or with a `subPath`, perhaps one file. */
  path: string;
  /** By the absolute path at which the container expects each. */
  files: Values;
}

/** Reads what a container takes from Secrets, and fails in the kubelet's words. There are no ConfigMaps here. */
export class ConfigSources {
  readonly #cluster: Cluster;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Undefined if the source is optional and missing, or of a kind that is not applied. */
  async variable({ secretKeyRef, configMapKeyRef }: VariableSource): Promise<string | undefined> {
    const values = await this.#read(secretKeyRef, configMapKeyRef);
    if (!secretKeyRef) return undefined;
    const { name, key = "", optional } = secretKeyRef;
    const value = values.get(key);
    if (!value && !optional) throw configError(`couldn't find key ${key} in Secret ${this.#cluster.namespace}/${name}`);
    return value && asVariable(value, key, name);
  }

  async envFrom(container: PodContainer): Promise<Map<string, string>> {
    const variables = new Map<string, string>();
    for (const { prefix = "", secretRef, configMapRef } of (container.envFrom ?? []) as EnvFromSource[]) {
      for (const [key, value] of await this.#read(secretRef, configMapRef)) {
        variables.set(prefix + key, asVariable(value, key, secretRef?.name));
      }
    }
    return variables;
  }

  /** Only the mounts that hold a file. */
  async mounts({ volumeMounts = [] }: PodContainer, volumes: Volume[] = []): Promise<Mount[]> {
    const filesByVolume = new Map<string, Values>();
    for (const volume of volumes) {
      const files = await this.#filesOf(volume as VolumeSource).catch((error: Error) => {
        throw configError(`MountVolume.SetUp failed for volume "${volume.name}" : ${error.message}`);
      });
      filesByVolume.set(volume.name, files);
    }
    return volumeMounts
      .map(({ name, mountPath, subPath = "" }) => {
        const path = posix.resolve("/", mountPath);
        const files: Values = new Map();
        for (const [file, content] of filesByVolume.get(name) ?? []) {
          const below = posix.relative(posix.join("/", subPath), posix.join("/", file));
          if (below.split("/")[0] !== "..") files.set(posix.join(path, below), content);
        }
        return { path, files };
      })
      .filter(({ files }) => files.size > 0);
  }

  /** By path within the volume. */
  async #filesOf(volume: VolumeSource): Promise<Values> {
    const files: Values = new Map();
    for (const { secret, configMap } of volume.projected?.sources ?? [volume]) {
      const values = await this.#read(secret, configMap);
      const items = secret?.items?.length ? secret.items : [...values.keys()].map((key) => ({ key, path: key }));
      for (const { key, path } of items) {
        const content = values.get(key);
        if (content) files.set(path, content);
        else if (!secret?.optional) throw configError(`references non-existent secret key: ${key}`);
      }
    }
    return files;
  }

  async #read(secret: Reference | undefined, configMap: Reference | undefined): Promise<Values> {
    if (configMap && !configMap.optional) {
      throw configError(`configmap "${configMap.name}" not found: the local cluster has no ConfigMaps`);
    }
    if (!secret) return new Map();
    const name = secret.secretName ?? secret.name ?? "";
    const stored = await this.#cluster.get("secrets", name);
    if (!stored && !secret.optional) throw configError(`secret "${name}" not found`);
    return new Map(Object.entries(stored?.data ?? {}).map(([key, value]) => [key, Buffer.from(value, "base64")]));
  }
}

/** Node would refuse a NUL with an error that quotes the value, and would garble bytes that are not UTF-8. */
function asVariable(value: Buffer, key: string, secret: string | undefined): string {
  if (isUtf8(value) && !value.includes(0)) return value.toString();
  throw configError(`key ${key} in Secret ${secret} holds binary data, which a variable cannot: mount it as a file`);
}

function configError(message: string): LaunchError {
  return new LaunchError(message, "CreateContainerConfigError");
}

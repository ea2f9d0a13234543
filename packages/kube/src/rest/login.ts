import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { RequestOptions } from "node:https";
import type { ConnectionOptions } from "node:tls";
import { type Cluster, KubeConfig } from "@kubernetes/client-node";
import type { KubeContext } from "./kubeconfig.ts";

/** Where the API server is, and what proves to it who we are. */
export class Login {
  readonly server: string;
  readonly proxyUrl: string | undefined;
  readonly #context: KubeContext;
  #client: KubeConfig | undefined;

  constructor({ cluster, user }: KubeContext) {
    this.server = cluster.server.replace(/\/$/, "");
    this.proxyUrl = cluster.proxyUrl;
    // The client refuses plain HTTP, as to `kubectl proxy`, unless told to skip TLS.
    // Like kubectl, we use such a server but send it no credentials.
    const isUnprotected = cluster.server.startsWith("http:") && !cluster.skipTLSVerify;
    this.#context = isUnprotected
      ? { cluster: { ...cluster, skipTLSVerify: true }, user: { name: user.name } }
      : { cluster, user };
  }

  async credentials(): Promise<{ headers: Record<string, string>; tls: ConnectionOptions }> {
    this.#client ??= newClient(this.#context);
    const options: RequestOptions = {};
    await this.#client.applyToHTTPSOptions(options);
    const { ca, cert, key, servername, rejectUnauthorized, auth } = options;
    const headers = { ...(options.headers as Record<string, string> | undefined) };
    const { tokenFile } = this.#context.user;
    if (tokenFile) headers.Authorization = `Bearer ${(await readFile(tokenFile, "utf8")).trim()}`;
    else if (auth) headers.Authorization = `Basic ${Buffer.from(auth).toString("base64")}`;
    return { headers, tls: { ca, cert, key, servername, rejectUnauthorized: rejectUnauthorized ?? true } };
  }

  /** The client keeps a plugin's answer until it expires, and a service account's token for a minute. */
  forgetCredentials(): void {
    this.#client = undefined;
  }
}

function newClient({ cluster, user }: KubeContext): KubeConfig {
  const client = new KubeConfig();
  const exec = user.exec && { ...user.exec, env: [...(user.exec.env ?? []), execInfo(user.exec, cluster)] };
  client.loadFromClusterAndUser(cluster, { ...user, exec });
  return client;
}

/** Tells a credential plugin which version of the protocol to answer in, and that nobody can answer a prompt. */
function execInfo(exec: { apiVersion?: string; provideClusterInfo?: boolean }, cluster: Cluster) {
  const spec = { interactive: false, cluster: exec.provideClusterInfo ? clusterInfo(cluster) : undefined };
  return {
    name: "KUBERNETES_EXEC_INFO",
    value: JSON.stringify({ kind: "ExecCredential", apiVersion: exec.apiVersion, spec }),
  };
}

function clusterInfo({ server, tlsServerName, skipTLSVerify, caData, caFile, proxyUrl }: Cluster) {
  return {
    server,
    "tls-server-name": tlsServerName,
    "insecure-skip-tls-verify": skipTLSVerify,
    "certificate-authority-data": caFile ? readFileSync(caFile, "base64") : caData,
    "proxy-url": proxyUrl,
  };
}

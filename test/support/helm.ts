import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import type { KubeApi } from "./kube-api.ts";
import { outputOf } from "./run-to-end.ts";
import { ensureTools } from "./tools.ts";

export const CHART = join(import.meta.dirname, "../../deploy/helm");

/** Values that switch on everything optional. */
export const EVERYTHING = {
  authTokens: { existingSecret: "api-tokens" },
  tls: { existingSecret: "api-tls" },
  ingress: { enabled: true, className: "nginx", host: "apps-api.example.com", tlsSecret: "ingress-tls" },
  serviceMonitor: { enabled: true, labels: { release: "prometheus" } },
  networkPolicy: { apiFrom: [{ namespaceSelector: { matchLabels: { team: "ml" } } }] },
  imagePullSecrets: [{ name: "registry" }],
  controlPlane: {
    autoscaling: { enabled: true },
    env: [{ name: "OTEL_SERVICE_NAME", value: "front" }],
    volumes: [{ name: "ca", configMap: { name: "ca" } }],
    volumeMounts: [{ name: "ca", mountPath: "/etc/ca" }],
  },
  dataPlane: { autoscaling: { enabled: true }, nodeSelector: { pool: "system" }, podLabels: { team: "ml" } },
};

/** Runs helm, with `values` if given. Without a kubeconfig it has no cluster. */
export async function helm(args: string[], { values = undefined, kubeconfig = "/dev/null" } = {}) {
  const options = { input: JSON.stringify(values), env: { ...process.env, KUBECONFIG: kubeconfig } };
  return outputOf((await ensureTools()).helm, values ? [...args, "--values", "-"] : args, options);
}

export function parseObjects(manifest: string) {
  return parseAllDocuments(manifest).flatMap((document) => document.toJS() ?? []);
}

export type Release = Awaited<ReturnType<typeof newRelease>>;

/** A release named flyte-apps, in a new namespace that enforces the restricted Pod Security level. */
export async function newRelease(kube: KubeApi, namespace: string) {
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await kube.request("POST", "/api/v1/namespaces", { metadata: { name: namespace, labels } });
  const run = (args: string[], values?) => helm([...args, "-n", namespace], { values, kubeconfig: kube.kubeconfig });
  const core = `/api/v1/namespaces/${namespace}`;
  return {
    /** Installs or upgrades, and resolves to the notes. */
    apply: (values) => run(["upgrade", "--install", "flyte-apps", CHART], values),
    uninstall: () => run(["uninstall", "flyte-apps"]),
    hooks: async () => parseObjects(await run(["get", "hooks", "flyte-apps"])),
    deployments: async () => (await kube.request("GET", `/apis/apps/v1/namespaces/${namespace}/deployments`)).items,
    config: async () => (await kube.request("GET", `${core}/configmaps/flyte-apps`)).data["config.yaml"],
    caddyfile: async () => (await kube.request("GET", `${core}/configmaps/flyte-apps-gateway`)).data.Caddyfile,
    /** The keys of the admin token's Secret, decoded. */
    async adminSecret() {
      const { data } = await kube.request("GET", `${core}/secrets/flyte-apps-admin-token`);
      return { token: atob(data.token), tokens: atob(data.tokens) };
    },
    internalToken: async () =>
      atob((await kube.request("GET", `${core}/secrets/flyte-apps-internal-token`)).data.token),
    async kubeconfigOf(account: string) {
      const { status } = await kube.request("POST", `${core}/serviceaccounts/${account}/token`, { spec: {} });
      return kube.kubeconfigFor({ token: status.token });
    },
  };
}

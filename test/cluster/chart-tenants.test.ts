import { once } from "node:events";
import { createServer } from "node:net";
import { join } from "node:path";
import { connectKubernetes } from "@flyte-apps/kube/rest";
import { freePort } from "@flyte-apps/local-cluster";
import { beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { nodeApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { newRelease, type Release } from "../support/helm.ts";
import { type KubeApi, startKubeApi } from "../support/kube-api.ts";
import { runToEnd } from "../support/run-to-end.ts";
import { INTERNAL_TOKEN, launchDataPlane } from "../support/servers.ts";

// The chart's rights and fence on a real API server, with a data plane that has only those.

const ROLE = "flyte-apps.system.tenant";
const OURS = { "flyte.org/apps-home": "flyte", "pod-security.kubernetes.io/enforce": "baseline" };
const TENANTS = {
  quota: { cpu: 0.5, memory: "1024Mi", gpus: 1 },
  labels: { cost: "ml" },
  network: { allow: [{ namespace: "db", ports: [5432] }, { cidr: "10.9.0.0/16" }], closedRanges: ["2001:db8::/32"] },
  overrides: {
    "mapped/prod": { namespace: "theirs" },
    "named/prod": { namespace: "named", podSecurity: "restricted" },
  },
};
const VALUES = { config: { internalApps: { tenants: TENANTS } } };
const soon = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });

let kube: KubeApi;
let release: Release;
let kubeconfig: string;
let internalApps: { tenants: object };
let asDataPlane: ReturnType<typeof connectKubernetes>;

const binding = (changes = {}) => ({
  metadata: { name: ROLE },
  roleRef: { apiGroup: "rbac.authorization.k8s.io", kind: "ClusterRole", name: ROLE },
  subjects: [{ kind: "ServiceAccount", name: "flyte-apps-data-plane", namespace: "system" }],
  ...changes,
});
const bind = (namespace, changes?) =>
  asDataPlane.in(namespace).create("rolebindings", binding(changes), { dryRun: true });

beforeAll(async () => {
  kube = await startKubeApi();
  release = await newRelease(kube, "system");
  await release.apply(VALUES);
  await kube.request("POST", "/api/v1/namespaces", { metadata: { name: "theirs" } });
  internalApps = { ...parse(await release.config()).internalApps, gatewayReports: undefined };
  kubeconfig = await release.kubeconfigOf("flyte-apps-data-plane");
  asDataPlane = connectKubernetes({ namespace: "flyte", kubeconfig });
  // The API server takes a moment to notice a new policy.
  await soon(() => expect(bind("default")).rejects.toThrow("only in a tenant's namespace"));
  return async () => {
    await asDataPlane.close();
    await kube.close();
  };
});

async function startDataPlane(changes = {}) {
  const config = { internalApps: { ...internalApps, tenants: { ...internalApps.tenants, ...changes } } };
  const plane = await launchDataPlane(kubeconfig, { config });
  onTestFinished(() => plane.stop());
  const { apps } = connect(`${plane.url}/internal`, { token: INTERNAL_TOKEN });
  async function deploy(project) {
    await apps.create({ app: nodeApp({ project, domain: "prod", name: "web" }) });
    const path = `/apis/serving.knative.dev/v1/services?labelSelector=flyte.org/project=${project}`;
    return (await kube.request("GET", path)).items[0].metadata.namespace;
  }
  return { ...plane, deploy };
}

const policies = (namespace) => `/apis/networking.k8s.io/v1/namespaces/${namespace}/networkpolicies`;

test("it deploys into new, named and the operator's namespaces, mends drift, and follows changed settings", async () => {
  const first = await startDataPlane();
  const namespace = await first.deploy("team");
  expect([await first.deploy("mapped"), await first.deploy("named")]).toEqual(["theirs", "named"]);
  await soon(() => kube.request("GET", `${policies("flyte")}/flyte-apps-old-apps`));

  const wall = await kube.request("GET", `${policies(namespace)}/flyte-apps`);
  const bindingPath = `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}/rolebindings/${ROLE}`;
  await kube.request("PATCH", bindingPath, { subjects: null });
  await kube.request("PATCH", `${policies(namespace)}/flyte-apps`, { spec: { egress: [{}] } });
  await soon(async () =>
    expect((await kube.request("GET", `${policies(namespace)}/flyte-apps`)).spec).toEqual(wall.spec),
  );
  // Kubernetes has rewritten quantities and filled defaults in, and that is no drift.
  const metrics = await (await fetch(`${first.url}/metrics`)).text();
  const patched = metrics.matchAll(/_count\{verb="patch",resource="(\w+)",status="ok"/g);
  expect(Array.from(patched, ([, resource]) => resource).sort()).toEqual(["networkpolicies", "rolebindings"]);
  await first.stop();

  const second = await startDataPlane({ quota: undefined, labels: undefined });
  await soon(async () => {
    expect((await kube.request("GET", `/api/v1/namespaces/${namespace}`)).metadata.labels.cost).toBeUndefined();
    expect((await kube.request("GET", "/api/v1/resourcequotas")).items).toEqual([]);
  });
  expect(second.output()).not.toMatch(/forbidden/i);
});

test("the fence keeps it from giving itself rights anywhere else", async () => {
  for (const namespace of ["kube-system", "system", "flyte"])
    await expect(bind(namespace)).rejects.toThrow("only in a tenant's namespace");
  const subjects = [{ kind: "Group", name: "system:authenticated" }];
  await expect(bind("theirs", { subjects })).rejects.toThrow("only to itself");
  const roleRef = { ...binding().roleRef, name: "cluster-admin" };
  await expect(bind("theirs", { roleRef })).rejects.toThrow("forbidden");

  const relabel = (name) => asDataPlane.patch("namespaces", name, { metadata: { labels: OURS } }, { dryRun: true });
  for (const name of ["kube-system", "theirs"])
    await expect(relabel(name)).rejects.toThrow("only a namespace that it made");
  const make = (name, labels) => asDataPlane.create("namespaces", { metadata: { name, labels } }, { dryRun: true });
  await make("flyte-x", OURS);
  await expect(make("monitoring", OURS)).rejects.toThrow("only a tenant's namespace");
  const privileged = { ...OURS, "pod-security.kubernetes.io/enforce": "privileged" };
  await expect(make("flyte-x", privileged)).rejects.toThrow("Pod Security level");
  await expect(asDataPlane.in("").list("secrets", {})).rejects.toThrow("forbidden");
});

test("Knative's pods are guarded where their namespace exists and has no ingress policy of the operator's", async () => {
  for (const name of ["kourier-system", "knative-serving"])
    await kube.request("POST", "/api/v1/namespaces", { metadata: { name } });
  const theirs = { metadata: { name: "theirs" }, spec: { podSelector: {}, policyTypes: ["Ingress"] } };
  await kube.request("POST", policies("knative-serving"), theirs);
  const guards = async () =>
    (await kube.request("GET", "/apis/networking.k8s.io/v1/networkpolicies?labelSelector=flyte.org/guards")).items;
  expect(await guards()).toEqual([]);
  // The second upgrade finds the policy that the first has made.
  for (const _ of [1, 2]) await release.apply(VALUES);
  const [{ metadata, spec }, ...others] = await guards();
  expect([metadata.namespace, others]).toEqual(["kourier-system", []]);
  const noTenants = { key: "flyte.org/apps-home", operator: "DoesNotExist" };
  const notMapped = { key: "kubernetes.io/metadata.name", operator: "NotIn", values: ["theirs", "named"] };
  const noApps = { matchExpressions: [{ key: "serving.knative.dev/service", operator: "DoesNotExist" }] };
  expect(spec.ingress[0].from).toEqual([
    { namespaceSelector: { matchExpressions: [noTenants, notMapped] } },
    { namespaceSelector: { matchExpressions: [noTenants] }, podSelector: noApps },
  ]);
  expect(spec.ingress[1].ports.map(({ port }) => port)).not.toContain(8081);
});

test("the probe of `helm test` passes only if each connection goes as expected", async () => {
  const server = createServer((socket) => socket.end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const [open, closed] = [`127.0.0.1:${server.address().port}`, `127.0.0.1:${await freePort()}`];
  const entry = join(import.meta.dirname, "../../packages/cli/src/entries/data-plane.ts");
  const probe = (...args) => runToEnd(process.execPath, [entry, "probe-network", "--patience", "0", ...args]);
  expect(await probe("--open", open, "--closed", closed)).toMatchObject({
    code: 0,
    stdout: `open ${open}\nclosed ${closed}\n`,
  });
  expect(await probe("--closed", open)).toMatchObject({ code: 1, stdout: `open ${open} (must be closed)\n` });
  expect(await probe("--open", closed)).toMatchObject({ code: 1, stdout: `closed ${closed} (must be open)\n` });
});

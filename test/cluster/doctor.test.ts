import { writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { freePort } from "@flyte-apps/local-cluster";
import { NO_APP_TEXT } from "@flyte-apps/server";
import { beforeAll, expect, test } from "vitest";
import { nodeApp } from "../support/apps.ts";
import { connect } from "../support/client.ts";
import { newRelease, type Release } from "../support/helm.ts";
import { startKnativeStandIn } from "../support/knative-stand-in.ts";
import { type KubeApi, startKubeApi } from "../support/kube-api.ts";
import { startCluster, writeClusters } from "../support/linked-cluster.ts";
import { serveOnLoopback } from "../support/loopback.ts";
import { startProbeNode } from "../support/probe-node.ts";
import { outputOf, runToEnd } from "../support/run-to-end.ts";
import { INTERNAL_TOKEN, launchDataPlane, MAIN, scratchFolder } from "../support/servers.ts";
import { ensureTools } from "../support/tools.ts";

let kube: KubeApi;
let release: Release;
/** The file that the chart gives the data plane. */
let config: string;

beforeAll(async () => {
  kube = await startKubeApi();
  const knative = await startKnativeStandIn({ kube, namespace: "flyte", allowZeroInitialScale: false });
  release = await newRelease(kube, "system");
  await release.apply({});
  config = join(scratchFolder(), "config.yaml");
  writeFileSync(config, await release.config());
  const labels = { "pod-security.kubernetes.io/enforce": "restricted" };
  await kube.request("POST", "/api/v1/namespaces", { metadata: { name: "restricted", labels } });
  return async () => {
    await knative.close();
    await kube.close();
  };
});

function runDoctor(args, env = {}) {
  const base = {
    KUBECONFIG: kube.kubeconfig,
    FLYTE_INTERNAL_APPS_BASE_DOMAIN: "apps.example.com",
    FLYTE_APPS_GATE_ENABLED: "false",
  };
  return runToEnd(process.execPath, [MAIN, "doctor", "--config", config, ...args], { env: { ...base, ...env } });
}

async function doctor(args = [], env = {}) {
  const { code, stdout, stderr } = await runDoctor(["--json", ...args], env);
  expect(stderr).toBe("");
  const findings = JSON.parse(stdout);
  const at = (wanted) => findings.filter(({ level }) => level === wanted);
  return { code, at, subjects: (level) => at(level).map(({ subject }) => subject) };
}

async function applyFixes(findings) {
  const PATH = dirname((await ensureTools()).kubectl) + delimiter + process.env.PATH;
  for (const { fix } of findings)
    await outputOf("sh", ["-c", fix], { env: { ...process.env, PATH, KUBECONFIG: kube.kubeconfig } });
}

/** This API server has no controller to finish a namespace's deletion. */
async function namespacesLeft() {
  const { items } = await kube.request("GET", "/api/v1/namespaces?labelSelector=flyte.org/apps-home");
  return items.filter(({ metadata }) => !metadata.deletionTimestamp);
}

/** Makes Knative's ConfigMaps in a new namespace, and returns the flag that points doctor at them. */
async function knativeSettings(namespace, settings = {}) {
  await kube.request("POST", "/api/v1/namespaces", { metadata: { name: namespace } });
  for (const name of ["network", "domain", "defaults", "autoscaler", "features", "observability"]) {
    const configMap = { metadata: { name: `config-${name}` }, data: { _example: "# example", ...settings[name] } };
    await kube.request("POST", `/api/v1/namespaces/${namespace}/configmaps`, configMap);
  }
  return ["--knative-namespace", namespace];
}

test("finds what stock Knative lacks, prints fixes that run, and leaves nothing behind", async () => {
  const flags = [...(await knativeSettings("stock")), "--service-account", "system:flyte-apps-data-plane"];
  const before = await doctor(flags);
  expect(before.code).toBe(1);
  expect(before.subjects("fail")).toEqual(["domain template", "domain"]);
  expect(before.subjects("ok")).toEqual(
    expect.arrayContaining(["RBAC", "tenants' RBAC", "fence", "deploying", "podspec-volumes-emptydir"]),
  );
  expect(before.subjects("warn")).toEqual(
    expect.arrayContaining([
      "zero initial scale",
      "podspec-affinity",
      "podspec-tolerations",
      "podspec-persistent-volume-claim",
      "podspec-persistent-volume-write",
      "multi-container-probing",
    ]),
  );
  expect((await kube.request("GET", "/apis/serving.knative.dev/v1/services")).items).toEqual([]);
  expect(await namespacesLeft()).toEqual([]);

  // These are mended in the chart's values, and not by a command.
  const inValues = ["bucket", "charts", "gate", "Knative's walls"];
  expect(before.subjects("warn")).toEqual(expect.arrayContaining(inValues));
  await applyFixes([...before.at("fail"), ...before.at("warn")].filter(({ subject }) => !inValues.includes(subject)));
  const { code, stdout } = await runDoctor(flags);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^ok +domain: Knative serves apps under apps\.example\.com$/m);
  const { data } = await kube.request("GET", "/api/v1/namespaces/stock/configmaps/config-autoscaler");
  expect(data["allow-zero-initial-scale"]).toBe("true");
});

test.each([
  ["alone", { "apps.example.com": "" }, "ok"],
  ["rival", { "apps.example.com": "", "other.example.com": "" }, "warn"],
  ["narrow", { "apps.example.com": "selector:\n  team: ml" }, "warn"],
  ["other", { "other.example.com": "" }, "fail"],
])("judges the domain setting %s", async (name, domain, level) => {
  expect((await doctor(await knativeSettings(name, { domain }))).subjects(level)).toContain("domain");
});

test("warns of a gradual rollout and of scale to zero being off, and its fixes undo both", async () => {
  const settings = { network: { "rollout-duration": "90" }, autoscaler: { "enable-scale-to-zero": "false" } };
  const flags = await knativeSettings("gradual", settings);
  const subjects = ["rollout duration", "scale to zero"];
  const warnings = (await doctor(flags)).at("warn").filter(({ subject }) => subjects.includes(subject));
  expect(warnings).toHaveLength(2);
  await applyFixes(warnings);
  expect((await doctor(flags)).subjects("ok")).toEqual(expect.arrayContaining(subjects));
});

test.each([
  ["a tenant's namespace", { FLYTE_INTERNAL_APPS_TENANTS_POD_SECURITY: "restricted" }],
  ["the one namespace", { FLYTE_INTERNAL_APPS_NAMESPACE: "restricted", FLYTE_INTERNAL_APPS_TENANTS_ENABLED: "false" }],
])("fails if the Pod Security level of %s refuses apps, and its fix meets the level", async (_, env) => {
  const failures = (await doctor([], env)).at("fail");
  expect(failures).toMatchObject([{ subject: "pods", message: expect.stringContaining("violates PodSecurity") }]);
  const [, context] = failures[0].fix.split("internalApps.securityContext to ");
  const { subjects } = await doctor([], { ...env, FLYTE_INTERNAL_APPS_SECURITY_CONTEXT: context });
  expect(subjects("ok")).toContain("pods");
});

test("blames the feature flag that the operator's pod security context needs", async () => {
  const { at } = await doctor([], { FLYTE_INTERNAL_APPS_POD_SECURITY_CONTEXT: "{fsGroup: 2000}" });
  expect(at("fail")).toMatchObject([
    { fix: expect.stringContaining('"kubernetes.podspec-securitycontext":"enabled"') },
  ]);
});

test("names each missing right, and its fixes grant them", async () => {
  const flags = ["--service-account", "system:flyte-apps-control-plane"];
  const missing = (await doctor(flags)).at("fail");
  expect(missing.map(({ message }) => message)).toContain(
    "system:flyte-apps-control-plane cannot get pods/log in flyte",
  );
  expect(missing.map(({ message }) => message)).toContain(
    "system:flyte-apps-control-plane cannot list, watch pods across the cluster",
  );
  await applyFixes(missing.filter(({ subject }) => subject === "RBAC"));
  expect((await doctor(flags)).subjects("ok")).toContain("RBAC");
});

test("says what it could not check with only the data plane's rights", async () => {
  const { code, subjects } = await doctor([], { KUBECONFIG: await release.kubeconfigOf("flyte-apps-data-plane") });
  expect(code).toBe(0);
  expect(subjects("ok")).toContain("RBAC");
  expect(subjects("skip")).toEqual(expect.arrayContaining(["domain", "scaling", "pods", "walls"]));
});

test("fails a default timeout over Knative's limit, and a missing namespace", async () => {
  const long = await doctor([], {
    FLYTE_INTERNAL_APPS_DEFAULT_REQUEST_TIMEOUT: "3h",
    FLYTE_INTERNAL_APPS_MAX_REQUEST_TIMEOUT: "4h",
  });
  expect(long.at("fail")).toMatchObject([{ fix: expect.stringContaining('"max-revision-timeout-seconds":"14400"') }]);
  const absent = await doctor([], { FLYTE_INTERNAL_APPS_NAMESPACE: "absent" });
  expect(absent.at("fail")).toMatchObject([{ fix: "kubectl create namespace absent" }]);
});

test("explains bad flags and a cluster that does not answer", async () => {
  expect(await runDoctor(["--service-account", "no-namespace"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("must be a namespace and a name"),
  });
  const kubeconfig = kube.kubeconfigFor({ server: `https://127.0.0.1:${await freePort()}` });
  expect(await runDoctor(["--kubeconfig", kubeconfig])).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^error: Kubernetes cannot be reached: .*\n$/),
  });
});

test("says so when Knative is not installed", async () => {
  const bare = await startKubeApi({ knativeCrds: false });
  const { code, at } = await doctor([], { KUBECONFIG: bare.kubeconfig }).finally(() => bare.close());
  expect(code).toBe(1);
  expect(at("fail")).toMatchObject([{ subject: "Knative's CRDs", fix: expect.stringContaining("install Knative") }]);
});

test("lists the apps that have yet to move", async () => {
  const before = await launchDataPlane(kube.kubeconfig, { env: { FLYTE_INTERNAL_APPS_TENANTS_ENABLED: "false" } });
  const { apps } = connect(`${before.url}/internal`, { token: INTERNAL_TOKEN });
  const appId = { project: "p", domain: "d", name: "old" };
  await apps.create({ app: nodeApp(appId) });
  const due = { subject: "apps to move", message: expect.stringContaining("p/d/old"), fix: "flyte-apps move --all" };
  expect((await doctor(["--no-probe"])).at("warn")).toContainEqual(expect.objectContaining(due));
  await apps.delete({ appId });
  await before.stop();
  expect((await doctor(["--no-probe"])).subjects("ok")).toContain("apps to move");
});

test("fails a mapping to the release's namespace, and warns of one with no Pod Security level", async () => {
  await kube.request("POST", "/api/v1/namespaces", { metadata: { name: "theirs" } });
  const env = { FLYTE_INTERNAL_APPS_TENANTS_OVERRIDES: "{a/b: {namespace: system}, c/d: {namespace: theirs}}" };
  const { at } = await doctor(["--no-probe"], env);
  expect(at("fail")).toMatchObject([{ message: expect.stringContaining("system cannot be a tenant's") }]);
  await applyFixes(at("warn").filter(({ subject }) => subject === "namespace theirs"));
  expect((await doctor(["--no-probe"], env)).subjects("ok")).toContain("namespace theirs");
});

const isOurs = (target) => target.startsWith("flyte-apps");
const enforced = (isWalled, target) => (isWalled ? isOurs(target) : !target.endsWith(":8012"));

test.each([
  ["enforces policies", enforced, "ok", "ok", "reaches no other pod"],
  ["ignores them", () => true, "fail", "ok", "tenants can reach each other"],
  [
    "has Services in a public range",
    (isWalled, to) => enforced(isWalled, to) || /kourier/.test(to),
    "fail",
    "ok",
    "reached kourier",
  ],
  ["carries nothing at all", () => false, "skip", "fail", "from outside the walls either"],
])("probes a network that %s", async (_, carries, walls, doors, text) => {
  await using _node = await startProbeNode(kube, "system", carries);
  const { at, subjects } = await doctor();
  expect(at(walls)).toContainEqual(
    expect.objectContaining({ subject: "walls", message: expect.stringContaining(text) }),
  );
  expect(subjects(doors)).toContain("doors");
  expect((await kube.request("GET", "/api/v1/namespaces/system/pods")).items).toEqual([]);
});

test("with the gate on, it checks the way in, the gateway and that no protected app is public", async () => {
  const gateOn = { FLYTE_APPS_GATE_ENABLED: "true", FLYTE_INTERNAL_APPS_SCHEME: "http" };
  const withGate = await newRelease(kube, "gated");
  await withGate.apply({ authTokens: { existingSecret: "tokens" }, config: { apps: { gate: { enabled: true } } } });
  let page = "404 page not found";
  using gateway = await serveOnLoopback((_, response) => response.writeHead(404).end(page));
  const flags = ["--gateway", `127.0.0.1:${gateway.port}`, "--service-account", "gated:flyte-apps-data-plane"];
  const SUBJECTS = ["gate", "gateway", "public routes"];

  const dataPlane = await launchDataPlane(kube.kubeconfig, { env: { FLYTE_INTERNAL_APPS_PUBLIC_ROUTES: "all" } });
  const apps = connect(`${dataPlane.url}/internal`, { token: INTERNAL_TOKEN }).apps;
  await apps.create({ app: nodeApp({ project: "p", domain: "d", name: "web" }) });
  await dataPlane.stop();
  expect((await doctor(flags, gateOn)).subjects("fail")).toEqual(expect.arrayContaining(SUBJECTS));

  page = NO_APP_TEXT;
  await kube.request("POST", "/api/v1/namespaces", { metadata: { name: "kourier-system" } });
  await kube.request("POST", "/api/v1/namespaces/kourier-system/services", {
    metadata: { name: "kourier-internal" },
    spec: { ports: [{ port: 80 }] },
  });
  const closing = await launchDataPlane(kube.kubeconfig, { env: gateOn });
  await expect
    .poll(async () => (await doctor(flags, gateOn)).subjects("ok"), { timeout: 60_000 })
    .toEqual(expect.arrayContaining(SUBJECTS));
  await closing.stop();
});

test("tries each link of a clusters file", async () => {
  const [east, west] = [await startCluster("east"), await startCluster("west")];
  const twin = await startCluster("twin", "apps.example.com");
  const file = writeClusters([east.entry, { ...west.entry, token: INTERNAL_TOKEN }, twin.entry]);
  const { code, at } = await doctor([...(await knativeSettings("linked")), "--no-probe", "--clusters", file]);
  const links = (level) => at(level).filter(({ subject }) => subject.startsWith("link to"));
  expect(code).toBe(1);
  expect(links("ok")).toMatchObject([{ subject: "link to east" }]);
  expect(links("fail")).toMatchObject([{ message: "the cluster west refuses the token of its entry" }]);
  expect(links("warn")).toMatchObject([
    { subject: "link to twin", message: expect.stringContaining("same internalApps.baseDomain") },
  ]);
});

import { BlockList, isIP } from "node:net";
import type { CoreService, LabelSelector, NetworkPeer, NetworkPolicy, StringMap } from "@flyte-apps/kube";
import { expect, test } from "vitest";
import { dataPlaneKeys, type Settings } from "../config.ts";
import { MoveProgress } from "./move-progress.ts";
import { homeWallPart, innerParts, type Part } from "./shape.ts";
import { doorToUploadStore, uploadStoreService } from "./upload-store-door.ts";

// These read the policies as Kubernetes documents them, and connect to nothing. As with most network plugins, an
// ipBlock matches pods' addresses too.

interface End {
  address: string;
  namespace?: StringMap;
  labels?: StringMap;
}

const pod = (namespace: string, labels: StringMap = {}, more: StringMap = {}): End => ({
  address: "10.244.0.9",
  namespace: { "kubernetes.io/metadata.name": namespace, ...more },
  labels,
});
const ofRelease = (component: string) =>
  pod("system", {
    "app.kubernetes.io/name": "flyte-apps",
    "app.kubernetes.io/instance": "apps",
    "app.kubernetes.io/component": component,
  });
const APP = pod("flyte-other", { "serving.knative.dev/service": "web" }, { "flyte.org/apps-home": "flyte" });
const [KOURIER, ACTIVATOR, DATABASE] = [pod("kourier-system"), pod("knative-serving"), pod("db", { app: "postgres" })];

function selects({ matchLabels = {}, matchExpressions = [] }: LabelSelector = {}, labels: StringMap): boolean {
  const holds = ({ key, operator, values = [] }: (typeof matchExpressions)[number]) =>
    (/Exist/.test(operator) ? key in labels : values.includes(labels[key] ?? "")) !== /Not/.test(operator);
  return Object.entries(matchLabels).every(([key, value]) => labels[key] === value) && matchExpressions.every(holds);
}

function isIn(range: string, address: string): boolean {
  const [start = "", bits] = range.split("/");
  const family = isIP(start) === 4 ? "ipv4" : "ipv6";
  const list = new BlockList();
  list.addSubnet(start, Number(bits), family);
  return isIP(start) === isIP(address) && list.check(address, family);
}

function covers({ ipBlock, namespaceSelector, podSelector }: NetworkPeer, { address, namespace, labels = {} }: End) {
  if (ipBlock) return isIn(ipBlock.cidr, address) && !ipBlock.except?.some((range) => isIn(range, address));
  return namespace !== undefined && selects(namespaceSelector, namespace) && selects(podSelector, labels);
}

function wallsOf(parts: Part[]) {
  const specs = parts.flatMap(({ resource, object }) =>
    resource === "networkpolicies" ? (object as NetworkPolicy).spec : [],
  );
  const passes = (direction: "ingress" | "egress") => (end: End | string, port: number) =>
    specs
      .flatMap((spec): { to?: NetworkPeer[]; from?: NetworkPeer[]; ports?: object[] }[] => spec[direction] ?? [])
      .some(({ to, from = to, ports }) => {
        const other = typeof end === "string" ? { address: end } : end;
        const hasPort = ({ protocol = "TCP", port: first = 1, endPort = first }) =>
          protocol === "TCP" && first <= port && port <= endPort;
        return (!from?.length || from.some((peer) => covers(peer, other))) && (!ports?.length || ports.some(hasPort));
      });
  return { reaches: passes("egress"), admits: passes("ingress") };
}

function settingsWith(tenants = {}, uploads = {}) {
  const release = { name: "apps", namespace: "system", serviceAccount: "data-plane", clusterRole: "tenant" };
  return dataPlaneKeys.parse({ tenants: { release, ...tenants }, uploads }) as Settings;
}

function tenantWalls(settings = settingsWith(), store?: CoreService) {
  return wallsOf(innerParts({ project: "team", domain: "prod" }, true, settings, doorToUploadStore(settings, store)));
}

test.each<[string, End | string, number, boolean]>([
  ["another app's pod", APP, 8012, false],
  ["Knative's gateway", KOURIER, 8081, false],
  ["the activator", ACTIVATOR, 8012, false],
  ["a Service's address", "10.96.4.4", 80, false],
  ["the data plane", ofRelease("data-plane"), 8091, false],
  ["the control plane's metrics", ofRelease("control-plane"), 9090, false],
  ["the metadata address", "169.254.169.254", 80, false],
  ["Amazon's IPv6 metadata address", "fd00:ec2::254", 80, false],
  ["Alibaba's metadata address", "100.100.100.200", 80, false],
  ["a database that is not allowed", DATABASE, 5432, false],
  ["the outside", "203.0.113.7", 443, true],
  ["the outside by IPv6", "2001:db8::7", 443, true],
  ["the cluster's DNS", pod("kube-system"), 53, true],
  ["NodeLocal DNS", "169.254.20.10", 53, true],
  ["the API", ofRelease("control-plane"), 8090, true],
  ["the API in unified mode", ofRelease("unified"), 8090, true],
  ["the gateway's port for calls", ofRelease("gateway"), 8081, true],
])("an app's way to %s", (_, end, port, isOpen) => {
  expect(tenantWalls().reaches(end, port)).toBe(isOpen);
});

test("an app's pod admits Knative, and Prometheus to its figures", () => {
  const { admits } = tenantWalls();
  expect([admits(KOURIER, 8012), admits(ACTIVATOR, 8012), admits(pod("monitoring"), 9091)]).toEqual([true, true, true]);
  expect([admits(APP, 8012), admits(APP, 9091), admits(pod("flyte"), 8012)]).toEqual([false, false, false]);
});

test("the operator opens and closes more, for all tenants or for one", () => {
  const allow = [{ namespace: "db", podLabels: { app: "postgres" }, ports: ["5432"] }];
  const overrides = {
    "team/prod": { network: { allow: [{ cidr: "10.1.0.0/16" }], allowFrom: [{ namespace: "mesh" }] } },
    "team/dev": { network: { allow: [{ cidr: "10.2.0.0/16" }] } },
  };
  const { reaches, admits } = tenantWalls(
    settingsWith({ network: { allow, closedRanges: ["203.0.113.0/24"] }, overrides }),
  );
  expect([reaches(DATABASE, 5432), reaches("10.1.0.1", 1), admits(pod("mesh"), 1)]).toEqual([true, true, true]);
  expect([reaches(DATABASE, 22), reaches(pod("db"), 5432), reaches("10.2.0.1", 1)]).toEqual([false, false, false]);
  expect(reaches("203.0.113.7", 443)).toBe(false);
});

test("closing every range leaves no rule that Kubernetes would read as open to all", () => {
  const { reaches } = tenantWalls(settingsWith({ network: { closedRanges: ["0.0.0.0/0", "::/0"] } }));
  expect([reaches("203.0.113.7", 443), reaches(KOURIER, 8081)]).toEqual([false, false]);
});

test.each([
  [{}],
  [{ ports: ["80"] }],
  [{ podLabels: { a: "b" } }],
  [{ namespace: "db", ports: [] }],
  [{ namespace: "db", ports: ["70000"] }],
  [{ namespace: "db", cidr: "10.0.0.0/8" }],
  [{ cidr: "10.0.0.1" }],
  [{ cidr: "10.0.0.0/33" }],
])("the opening %j is refused", (peer) => {
  expect(() => settingsWith({ network: { allow: [peer] } })).toThrow("must");
});

test("a tenant with its own identity reaches the store's Service at that one port, and no other tenant does", () => {
  const uploads = { bucket: "code", endpoint: "http://s3.storage.svc.example.org" };
  const settings = settingsWith({ bucketAccess: "identity" }, uploads);
  expect(uploadStoreService(settings)).toEqual({ name: "s3", namespace: "storage" });
  const spec = { selector: { app: "weed" }, ports: [{ port: 80, targetPort: 8333 }, { port: 8888 }] };
  const service = { metadata: { name: "s3", namespace: "storage" }, spec };
  const store = pod("storage", { app: "weed" });
  const { reaches } = tenantWalls(settings, service);
  expect([reaches(store, 8333), reaches(store, 8888), reaches(pod("storage"), 8333)]).toEqual([true, false, false]);
  expect(tenantWalls(settingsWith({}, uploads), service).reaches(store, 8333)).toBe(false);
});

test.each<[string, End | string, number, boolean]>([
  ["Knative's gateway", KOURIER, 8081, false],
  ["the activator", ACTIVATOR, 8012, false],
  ["their Services' addresses", "10.96.4.4", 80, false],
  ["a web server in the cluster", pod("tools"), 8080, true],
  ["a database at a private address", "10.20.0.5", 5432, true],
  ["https at a private address", "10.20.0.5", 443, true],
  ["the metadata address", "169.254.169.254", 80, true],
  ["the outside", "203.0.113.7", 80, true],
  ["the gateway's port for calls", ofRelease("gateway"), 8081, true],
])("an old app's way to %s", (_, end, port, isOpen) => {
  expect(wallsOf([homeWallPart(true, settingsWith(), [])]).reaches(end, port)).toBe(isOpen);
});

test("the old apps' wall is asked for once an app has settled elsewhere and none is moving", () => {
  const copy = (namespace: string, move?: object) => ({
    metadata: { name: "web", namespace, annotations: move && { "flyte.org/app-move": JSON.stringify(move) } },
  });
  const moves = new MoveProgress("flyte");
  const after = (name: string, ...copies: ReturnType<typeof copy>[]) => {
    moves.note(name, copies);
    return moves.asksForWall;
  };
  expect(after("old", copy("flyte"))).toBe(false);
  expect(after("web", copy("flyte", { phase: "left", to: "1", at: 0 }), copy("tenant"))).toBe(false);
  expect(after("web", copy("tenant"))).toBe(true);
  expect(after("old", copy("flyte", { phase: "leaving", attempt: "1", patienceMs: 1 }))).toBe(false);
  expect(after("old", copy("flyte", { phase: "failed", cause: "" }))).toBe(true);
});

import { KNATIVE } from "@flyte-apps/kube";
import { afterEach, expect, test, vi } from "vitest";
import { FLYTE_KEYS } from "../model/stored/names.ts";
import { AddressBook } from "./address-book.ts";
import { trimPod } from "./trim.ts";

const IP = "10.0.0.7";
const [WEB, DB] = ["web-red-dev", "db-blue-dev"];

function kservice(id: string, namespace = "tenant", uid = "uid") {
  const [project, domain, name] = id.split("/");
  const keys = { labels: { [FLYTE_KEYS.managed]: "true" }, annotations: { [FLYTE_KEYS.id]: id } };
  return { metadata: { name: `${name}-${project}-${domain}`, namespace, uid, ...keys } };
}

function pod({ namespace = "tenant", uid = "uid", deletionTimestamp = undefined, spec = {}, ...status } = {}) {
  const metadata = { name: "pod", namespace, deletionTimestamp, labels: { [KNATIVE.serviceUid]: uid } };
  return trimPod({
    metadata,
    spec: { containers: [], ...spec },
    status: { phase: "Running", podIPs: [{ ip: IP }], ...status },
  });
}

const inAMinute = () => new Date(Date.now() + 60_000).toISOString();
const containers = (...states) => states.map((state) => ({ name: "app", restartCount: 0, state: { [state]: {} } }));

afterEach(() => void vi.useRealTimers());

test.each([
  ["runs", {}],
  ["is still starting", { phase: "Pending" }],
  ["has crashed and will start again", { containerStatuses: containers("terminated") }],
  [
    "is finishing its requests",
    { deletionTimestamp: inAMinute(), containerStatuses: containers("running", "terminated") },
  ],
])("a pod that %s is its app", (_, state) => {
  const book = new AddressBook();
  book.update(WEB, [pod(state)], [kservice("red/dev/web")]);
  expect(book.holderOf(IP)).toBe("red/dev/web");
});

test.each([
  ["was evicted", { phase: "Failed" }],
  ["has finished", { phase: "Succeeded" }],
  ["has lost its sandbox", { conditions: [{ type: "PodReadyToStartContainers", status: "False" }] }],
  ["is deleted and has ended", { deletionTimestamp: inAMinute(), containerStatuses: containers("terminated") }],
  ["was to be killed long ago", { deletionTimestamp: "2020-01-01T00:00:00Z" }],
  ["is on its node's network", { spec: { hostNetwork: true } }],
])("a pod that %s has no address, and keeps no other pod from it", (_, state) => {
  const book = new AddressBook();
  book.update(WEB, [pod(state)], [kservice("red/dev/web")]);
  expect(book.holderOf(IP)).toBe("");
  book.update(DB, [pod()], [kservice("blue/dev/db")]);
  expect(book.holderOf(IP)).toBe("blue/dev/db");
});

test.each([
  ["lies in another namespace", { namespace: "elsewhere" }],
  ["belongs to an earlier KService", { uid: "earlier" }],
])("a pod with an app's label that %s is nobody, and puts its address in doubt", (_, state) => {
  const book = new AddressBook();
  book.update(WEB, [pod(state)], [kservice("red/dev/web")]);
  expect(book.holderOf(IP)).toBe("");
  book.update(DB, [pod()], [kservice("blue/dev/db")]);
  expect(book.holderOf(IP)).toBe("");
});

test("pods of both KServices of a moving app are that app, at each of their addresses", () => {
  const book = new AddressBook();
  const old = pod({ namespace: "flyte", uid: "old", podIPs: [{ ip: "10.0.0.1" }, { ip: "fd00::1" }] });
  book.update(WEB, [old, pod()], [kservice("red/dev/web", "flyte", "old"), kservice("red/dev/web")]);
  expect(["10.0.0.1", "fd00::1", IP].map((address) => book.holderOf(address))).toEqual(Array(3).fill("red/dev/web"));
});

test("an address that two apps' pods show is nobody's, until one of them is overdue", () => {
  vi.useFakeTimers();
  const book = new AddressBook();
  book.update(WEB, [pod({ deletionTimestamp: inAMinute() })], [kservice("red/dev/web")]);
  book.update(DB, [pod()], [kservice("blue/dev/db")]);
  book.dropOverdue();
  expect(book.holderOf(IP)).toBe("");
  vi.advanceTimersByTime(60_000);
  book.dropOverdue();
  expect(book.holderOf(IP)).toBe("blue/dev/db");
});

test("a subscriber hears of every address, and then only of a new holder", () => {
  const book = new AddressBook();
  const services = [kservice("red/dev/web")];
  book.update(WEB, [pod({ phase: "Pending" })], services);
  const unsent = book.subscribe(new AbortController().signal);
  expect([...unsent]).toEqual([IP]);
  unsent.clear();
  book.update(WEB, [pod()], services);
  expect([...unsent]).toEqual([]);
  book.update(WEB, [], services);
  expect([...unsent]).toEqual([IP]);
});

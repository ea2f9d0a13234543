import { expect, onTestFinished, test, vi } from "vitest";
import { ClusterError } from "./cluster.ts";
import { Informer } from "./informer.ts";

const pod = (name: string, version: number, uid = name) => ({ metadata: { name, uid, resourceVersion: `${version}` } });
const page = (version: number, items, next?: string) => ({ resourceVersion: `${version}`, items, continue: next });
const GONE = new ClusterError(410, "too old resource version");
const END = Symbol("the server ends the watch");

/** Runs an informer on scripted answers. A watch stays open after its last event. */
function follow({ lists, watches = [], ...options }) {
  const [calls, changes, errors] = [[], [], []];
  const label = (object) => object && `${object.metadata.uid}@${object.metadata.resourceVersion}`;
  const cluster = {
    async list(_resource, _selector, { continue: token }) {
      calls.push(token ? `list from ${token}` : "list");
      const answer = lists.shift();
      if (answer instanceof Error) throw answer;
      return answer;
    },
    async *watch(_resource, _selector, version, signal) {
      calls.push(`watch from ${version}`);
      for (const event of watches.shift() ?? []) {
        if (event instanceof Error) throw event;
        if (event === END) return;
        yield event;
      }
      await new Promise((_, reject) => signal.addEventListener("abort", reject));
    },
  };
  const informer = new Informer({
    cluster,
    resource: "pods",
    selector: {},
    onChange: (current, previous) => changes.push([label(previous), label(current)]),
    onError: (error) => errors.push(error.message),
    ...options,
  });
  const stop = new AbortController();
  const running = informer.run(stop.signal);
  onTestFinished(() => {
    stop.abort();
    return running;
  });
  const called = (...expected: string[]) => vi.waitFor(() => expect(calls).toEqual(expected), { timeout: 20_000 });
  return { informer, changes, errors, called };
}

test("shows a paged list only once it is whole", async () => {
  const last = Promise.withResolvers();
  const { informer, called } = follow({ lists: [page(5, [pod("a", 1)], "next"), last.promise] });
  await called("list", "list from next");
  expect([informer.synced, informer.objects.size]).toEqual([false, 0]);
  last.resolve(page(5, [pod("b", 3)]));
  await called("list", "list from next", "watch from 5");
  expect(informer).toMatchObject({ synced: true, version: 5n, newest: 3n });
  expect([...informer.objects.keys()]).toEqual(["a", "b"]);
});

test("starts a list over when a page fails, and forgets the pages before", async () => {
  const lists = [page(5, [pod("a", 1)], "next"), new ClusterError(0, "reset"), page(6, [pod("b", 6)])];
  const { informer, changes, errors, called } = follow({ lists });
  await called("list", "list from next", "list", "watch from 6");
  expect(changes).toEqual([[undefined, "b@6"]]);
  expect([errors, informer.lastError]).toEqual([["reset"], undefined]);
});

test("resumes from the last event or bookmark without a list", async () => {
  const watches = [
    [{ type: "MODIFIED", object: pod("a", 6) }, new ClusterError(0, "reset")],
    [{ type: "DELETED", object: pod("a", 7) }, { type: "BOOKMARK", object: pod("", 20) }, END],
  ];
  const { informer, changes, called } = follow({ lists: [page(5, [pod("a", 1)])], watches });
  await called("list", "watch from 5", "watch from 6", "watch from 20");
  expect(changes).toEqual([
    [undefined, "a@1"],
    ["a@1", "a@6"],
    ["a@6", undefined],
  ]);
  expect(informer).toMatchObject({ version: 20n, newest: 7n });
});

test("after a 410, reports just what differs, a recreated object under both uids", async () => {
  const lists = [
    page(5, [pod("same", 1), pod("gone", 2), pod("again", 3, "old")]),
    page(9, [pod("same", 1), pod("again", 8, "new")]),
  ];
  const { changes, errors, called } = follow({ lists, watches: [[GONE]] });
  await called("list", "watch from 5", "list", "watch from 9");
  expect(changes.slice(3)).toEqual([
    ["gone@2", undefined],
    ["old@3", "new@8"],
  ]);
  expect(errors).toEqual([]);
});

test("reconnect replaces a silent watch, and is no error", async () => {
  const { informer, errors, called } = follow({ lists: [page(5, [])] });
  await called("list", "watch from 5");
  informer.reconnect();
  await called("list", "watch from 5", "watch from 5");
  expect(errors).toEqual([]);
});

test("keeps only what trim leaves, from lists and from events", async () => {
  const { informer, called } = follow({
    lists: [page(5, [{ ...pod("a", 1), spec: {} }])],
    watches: [[{ type: "ADDED", object: { ...pod("b", 6), spec: {} } }, END]],
    trim: ({ metadata }) => ({ metadata }),
  });
  await called("list", "watch from 5", "watch from 6");
  expect([...informer.objects.values()]).toEqual([pod("a", 1), pod("b", 6)]);
});

import { expect, test } from "vitest";
import { settingsWith } from "../fixtures/apps.ts";
import { replay } from "../model/status/fixtures/replay.ts";
import { nextOutcome } from "./next-outcome.ts";

const STOPPED = "flyte.org/app-stopped";

/** When each Revision is first due. The traces' objects get the keys that the recording left out. */
function firstDue(trace, labels = { "flyte.org/app-managed": "true" }) {
  const due = {};
  for (const { ms, workload } of replay(trace)) {
    const { metadata } = workload.service;
    metadata.labels = { ...metadata.labels, "networking.knative.dev/visibility": "cluster-local", ...labels };
    metadata.annotations = { "flyte.org/app-id": `p/d/${metadata.name.replace(/-p-d$/, "")}` };
    for (const { metadata: own } of workload.revisions)
      if (metadata.labels[STOPPED] && own.name.endsWith(`0${metadata.generation}`)) own.labels[STOPPED] = "true";
    const revision = nextOutcome(workload, { settings: settingsWith(), now: 0 })?.write?.deleteRevision;
    if (revision) due[revision.metadata.name.slice(-5)] ??= ms;
  }
  return due;
}

test("a crashing Revision that was never ready goes, once the stop's own Revision exists", () => {
  expect(firstDue("stop-stock-crashing")).toEqual({ "00001": 15420 });
});

test("a half-rolled-out Revision goes too", () => {
  expect(firstDue("stop-mid-rollout")).toEqual({ "00002": 5404 });
});

test("the stop's own Revision goes once a later start's serves, and that one stays", () => {
  expect(firstDue("stop-start")).toEqual({ "00002": 56153 });
});

test("nothing is swept for a running app or a KService that is not ours", () => {
  expect(firstDue("update")).toEqual({});
  expect(firstDue("stop-stock-crashing", {})).toEqual({});
});

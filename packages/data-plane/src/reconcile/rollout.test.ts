import { FLOOR_MARK as FLOOR } from "@flyte-apps/kube";
import { expect, test } from "vitest";
import { appWith, ID, settingsWith } from "../fixtures/apps.ts";
import { trimService } from "../index/trim.ts";
import { LACKS } from "../model/rollout/judge-figures.ts";
import { judge } from "../model/status/verdict.ts";
import { clearingTemplate } from "../model/stored/idle-template.ts";
import { trafficOf } from "../model/stored/rollout-layout.ts";
import { identityLabels, specAnnotations } from "../model/stored/stored-app.ts";
import { nextOutcome } from "./next-outcome.ts";

const NOW = Date.parse("2026-01-02T03:04:05Z");
const KEY = "flyte.org/app-rollout";
const SPEC = specAnnotations(appWith().spec);
const STAMP = "flyte.org/app-rolled-out-at";
const MIN_SCALE = "autoscaling.knative.dev/min-scale";
const RUNS = { metadata: { annotations: { [STAMP]: "now" } }, spec: { containers: [{ image: "app:2" }] } };
const canary = { steps: [10, 50], stepMs: 60_000, maxErrorPercent: 5, maxLatencyRatio: 2, minRequests: 20 };
const GOOD = { requests: 100, errors: 0, latencyMs: 10 };

/** A rollout from `web-1` to `web-2`. Knative has routed what the state asks, unless `routed` says. */
function workloadOf({ state: fields, routed, ready = "web-2", routes = "True", observed = 3, pods = [], ...rest }) {
  const serving = { version: 1, revision: "web-1", digests: ["sha256:1"], audience: "members" };
  const own = { revision: "web-2", stamp: "now", step: 0, replicas: 1 };
  const state = { policy: { canary }, uid: "u", startedAt: 1, serving, ...own, ...fields };
  const traffic = trafficOf(state, { metadata: { name: "web-team-dev", uid: "u" } });
  const template = rest.cleared ? clearingTemplate(RUNS).template : RUNS;
  const annotations = { "flyte.org/app-id": "team/dev/web", "flyte.org/app-revision": "2", ...SPEC };
  const service = trimService({
    metadata: {
      name: "web-team-dev",
      uid: "u",
      resourceVersion: "7",
      generation: 3,
      labels: { ...identityLabels(ID), ...rest.labels },
      annotations: { ...annotations, ...rest.annotations, [KEY]: JSON.stringify(state) },
    },
    spec: { template, traffic },
    status: {
      observedGeneration: observed,
      conditions: ["Ready", "RoutesReady"].map((type) => ({ type, status: routes, reason: rest.reason })),
      latestCreatedRevisionName: "web-2",
      latestReadyRevisionName: ready,
      url: rest.url,
      traffic: routed ? Object.entries(routed).map(([revisionName, percent]) => ({ revisionName, percent })) : traffic,
    },
  });
  const revisions = (fields.policy?.replace ? [2] : [1, 2]).map((generation) => {
    const labels = { ...template.metadata.labels, "serving.knative.dev/configurationGeneration": String(generation) };
    const own = { name: `web-${generation}`, labels, annotations: template.metadata.annotations };
    if (generation === 1) return { metadata: own, status: { desiredReplicas: rest.oldReplicas } };
    const annotations = { ...own.annotations, [MIN_SCALE]: "1", ...rest.newest?.annotations };
    return { metadata: { ...own, annotations, ...rest.newest?.metadata }, status: rest.newest?.status };
  });
  return { service, revisions, pods, warnings: [] };
}

const outcomeOf = (given) =>
  nextOutcome(workloadOf(given), { settings: settingsWith({ publicRoutes: "all" }), now: NOW, reading: given.reading });

/** A canary's step that began `seconds` ago, with figures that have just come. */
function after(seconds, figures?, { step = 0, lack = undefined, ...reading } = {}) {
  const since = NOW - seconds * 1000;
  const state = { phase: "canary", step, since, lack };
  return {
    state,
    reading: {
      since,
      end: NOW,
      receivedAt: NOW,
      answers: [{ figures: figures && { old: GOOD, new: figures } }],
      ...reading,
    },
  };
}

const REPLACE = { policy: { replace: true } };
const ABORT = { abort: { cause: "It was aborted.", at: 1 } };
const GIVEN_UP = { conditions: [{ type: "Ready", status: "False", reason: "ProgressDeadlineExceeded" }] };
const EARLIER = { annotations: { [STAMP]: "earlier" } };
const DRAINING = [{ metadata: { name: "pod", deletionTimestamp: "2026-01-02T03:04:00Z" } }];

const readyPods = (count) =>
  Array.from({ length: count }, (_, at) => ({
    metadata: { name: `pod-${at}`, labels: { "serving.knative.dev/revision": "web-2" } },
    status: { conditions: [{ type: "Ready", status: "True" }] },
  }));

/** The candidate is to get the share of `step`, in an app that needs ten replicas. It has asked for `desired`. */
const growing = (step, ready, { desired = 10, agoMs = 60_000, ...annotations } = {}) => ({
  state: { phase: "growing", step, share: 10, replicas: 10, since: NOW - agoMs },
  pods: readyPods(ready),
  newest: { annotations: { [MIN_SCALE]: "10", ...annotations }, status: { desiredReplicas: desired } },
});

test.for([
  ["pods that are not ready", { state: { phase: "starting" }, ready: "web-1" }],
  ["a status from before the write", { state: { phase: "starting" }, observed: 2 }],
  ["one that Knative wrote after a conflict", { state: { phase: "starting" }, reason: "NewObservedGenFailure" }],
  ["an earlier rollout's Revision that is ready", { state: { phase: "starting" }, newest: { metadata: EARLIER } }],
  ["one that has failed", { state: { phase: "starting" }, newest: { metadata: EARLIER, status: GIVEN_UP } }],
  [
    "the failure of the Revision that only cleared the way",
    {
      state: { phase: "replacing", ...REPLACE },
      newest: { metadata: { labels: { "flyte.org/app-stopped": "true" } }, status: GIVEN_UP },
    },
  ],
  ["a preview whose tag has no route", { state: { phase: "held" }, routed: { "web-1": 100 } }],
  ["a preview that is held", { state: { phase: "held", since: 1 } }],
  ["a split that is not routed", { state: { phase: "canary", step: 1 }, routed: { "web-1": 90, "web-2": 10 } }],
  ["a split that the gateways do not have yet", { state: { phase: "canary" }, routes: "Unknown" }],
  ["a candidate that is too small for half of the traffic", growing(1, 4)],
  ["or for all of it", growing(2, 9)],
  [
    "a finish with traffic left on the old version",
    { state: { phase: "finishing" }, routed: { "web-1": 1, "web-2": 99 } },
  ],
  [
    "an abort whose traffic is not back",
    { state: { phase: "aborting", ...ABORT }, routed: { "web-1": 90, "web-2": 10 } },
  ],
  ["a replace whose old pod drains", { state: { phase: "clearing", ...REPLACE }, cleared: true, pods: DRAINING }],
  [
    "an abort of one whose new pod drains",
    { state: { phase: "clearing", ...REPLACE, ...ABORT }, cleared: true, pods: DRAINING },
  ],
])("nothing is done for %s", ([, given]) => {
  expect(outcomeOf(given)).toBeUndefined();
});

const settled = (agoMs) => ({ state: { phase: "settling", ...REPLACE, since: NOW - agoMs }, pods: readyPods(1) });

test.for([
  [
    "ready pods are sized for the canary",
    { state: { phase: "starting" }, oldReplicas: 7 },
    { phase: "growing", replicas: 7 },
    [100, 0],
  ],
  ["or begin the preview", { state: { phase: "starting", policy: { hold: true } } }, { phase: "held" }, [100, 0]],
  ["or with no policy take over", { state: { phase: "starting", policy: {} } }, { phase: "finishing" }, undefined],
  [
    "its own Revision's failure aborts",
    { state: { phase: "starting" }, newest: { status: GIVEN_UP } },
    { phase: "aborting" },
    [100],
  ],
  ["a candidate that is large enough gets its share", growing(1, 5), { phase: "canary", step: 1 }, [50, 50]],
  [
    "so does one at its maximum",
    growing(1, 2, { "autoscaling.knative.dev/max-scale": "2" }),
    { phase: "canary" },
    [50, 50],
  ],
  ["and in the end one whose minimum Knative ignores", growing(1, 1, { desired: 1 }), { phase: "canary" }, [50, 50]],
  ["at full size it gets all the traffic, by either host", growing(2, 10), { phase: "finishing" }, [0, 100]],
  ["a step's time starts once it is routed", { state: { phase: "canary" } }, { since: NOW }, [90, 10]],
  ["a healthy step keeps its share while it grows", after(60, GOOD), { phase: "growing", step: 1 }, [90, 10]],
  ["so does the last one", after(60, GOOD, { step: 1 }), { phase: "growing", step: 2 }, [50, 50]],
  [
    "with no source, time alone leads nowhere",
    after(60, GOOD, { answers: [] }),
    { step: 0, lack: { at: NOW } },
    [90, 10],
  ],
  ["errors abort in mid-step", after(10, { ...GOOD, errors: 50 }), { phase: "aborting" }, [100, 0]],
  ["a source that fails is noted", after(60), { step: 0, lack: { text: LACKS.noAnswer } }, [90, 10]],
  ["so are too few requests", after(60, { ...GOOD, requests: 3 }), { lack: { text: LACKS.fewRequests } }, [90, 10]],
  [
    "a restored backup starts the serving version first",
    { state: { phase: "canary", uid: "other" } },
    { phase: "restoring" },
    [100, 0],
  ],
  [
    "a replace goes on once the old pods are gone",
    { state: { phase: "clearing", ...REPLACE }, cleared: true },
    { phase: "replacing" },
    [100, 0],
  ],
  [
    "or back, after an abort",
    { state: { phase: "clearing", ...REPLACE, ...ABORT }, cleared: true },
    { phase: "restoring" },
    [100, 0],
  ],
  ["and passes once its pods have stayed up", settled(30_000), { phase: "finishing" }, undefined],
])("%s", ([, given, state, percents]) => {
  const { metadata, spec } = outcomeOf(given).write.patch;
  expect([metadata.resourceVersion, JSON.parse(metadata.annotations[KEY])]).toMatchObject(["7", state]);
  expect(spec.traffic?.map(({ percent }) => percent)).toEqual(percents);
});

const ASKS = { ask: { oldRevision: "web-1", newRevision: "web-2", windowMs: 60_000 } };
const ENDS = { write: { patch: { metadata: { annotations: { [KEY]: null } } } } };
const annotates = (annotations) => ({
  write: { resource: "revisions", name: "web-2", patch: { metadata: { annotations } } },
});
const raised = (until) => ({
  state: { phase: "held", since: 1 },
  newest: { annotations: { [MIN_SCALE]: "5", [FLOOR]: JSON.stringify({ own: "2", until }) } },
});

test.for([
  ["looks again in mid-step", after(10, GOOD), { lookAgainAt: NOW + 5000 }],
  ["or at the end, if that is sooner", after(58, GOOD), { lookAgainAt: NOW + 2000 }],
  ["passes no step on figures from before its end", after(60, GOOD, { end: NOW - 1 }), ASKS],
  ["nor on those of another step", after(60, GOOD, { since: 1 }), ASKS],
  ["nor on old ones", after(60, GOOD, { receivedAt: NOW - 5000 }), ASKS],
  ["writes a note once", after(90, undefined, { lack: { text: LACKS.noAnswer, at: 1 } }), { lookAgainAt: NOW + 5000 }],
  ["waits for a replace to settle", settled(10_000), { lookAgainAt: NOW + 20_000 }],
  ["forgets a finished rollout", { state: { phase: "finishing" }, routed: { "web-2": 100 } }, ENDS],
  ["raises the candidate's minimum to its share", growing(1, 1, { [MIN_SCALE]: "0" }), annotates({ [MIN_SCALE]: "5" })],
  ["leaves that for a minute afterwards", raised(NOW + 1), { lookAgainAt: NOW + 1 }],
  ["and then gives it its own back", raised(NOW), annotates({ [MIN_SCALE]: "2", [FLOOR]: null })],
  [
    "ends an aborted version's pods once the traffic is back, and spares the old one's",
    { state: { phase: "aborted", ...ABORT } },
    { write: { patch: { spec: { template: { metadata: { annotations: { "flyte.org/app-spares": "web-1" } } } } } } },
  ],
  [
    "starts the new version once a replace has cleared",
    { state: { phase: "replacing", ...REPLACE }, cleared: true },
    { write: { run: { version: 2 } } },
  ],
  [
    "starts the old one on its digests after an abort",
    { state: { phase: "restoring", ...REPLACE, ...ABORT }, cleared: true },
    { write: { run: { version: 1, digests: ["sha256:1"] } } },
  ],
])("it %s", ([, given, outcome]) => {
  expect(outcomeOf(given)).toMatchObject(outcome);
});

test("the cause of an abort names no Revision", () => {
  const message = 'ReplicaSet "web-2-deployment-dd4879d" has timed out progressing.';
  const status = { conditions: [{ ...GIVEN_UP.conditions[0], message }] };
  const { annotations } = outcomeOf({ state: { phase: "starting" }, newest: { status } }).write.patch.metadata;
  expect(JSON.parse(annotations[KEY]).abort.cause).toMatch(/: ReplicaSet has timed out progressing\.$/);
});

test.for([
  ["an abort", { phase: "aborting", ...ABORT }],
  ["a hold", { phase: "held" }],
])("after a start, the URL opens before %s is told", ([, state]) => {
  const [visibility, opening] = ["networking.knative.dev/visibility", "flyte.org/app-opening"];
  const { write } = outcomeOf({
    state,
    labels: { [visibility]: "cluster-local" },
    annotations: { [opening]: "public" },
  });
  expect(write.patch.metadata).toMatchObject({ labels: { [visibility]: null }, annotations: { [opening]: null } });
});

test.for([
  ["http://web-team-dev.flyte.svc.cluster.local", /^Opening the URL of version 1\.$/],
  ["http://web-team-dev.apps.test", /Version 1 has all the traffic\.$/],
])("an abort is told only once an opened app has its public route: %s", ([url, message]) => {
  const annotations = { "flyte.org/app-opened-at": new Date(NOW).toISOString() };
  expect(judge(workloadOf({ state: { phase: "aborted", ...ABORT }, annotations, url })).message).toMatch(message);
});

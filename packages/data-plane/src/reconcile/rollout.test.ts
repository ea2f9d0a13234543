import { expect, test } from "vitest";
import { appWith, ID, settingsWith } from "../fixtures/apps.ts";
import { trimService } from "../index/trim.ts";
import { trafficOf } from "../model/stored/rollout-state.ts";
import { clearingTemplate } from "../model/stored/stop-template.ts";
import { identityLabels, specAnnotations } from "../model/stored/stored-app.ts";
import { nextOutcome } from "./next-outcome.ts";

const NOW = Date.parse("2026-01-02T03:04:05Z");
const KEY = "flyte.org/app-rollout";
const SPEC = specAnnotations(appWith().spec);
const STAMP = "flyte.org/app-rolled-out-at";
const RUNS = { metadata: { annotations: { [STAMP]: "now" } }, spec: { containers: [{ image: "app:2" }] } };
const canary = { steps: [10, 50], stepMs: 60_000, maxErrorPercent: 5, maxLatencyRatio: 2, minRequests: 20 };
const GOOD = { requests: 100, errors: 0, latencyMs: 10 };

/** What is done about a rollout from `web-1` to `web-2`. Knative has routed what the state asks, unless `routed` says. */
function outcomeOf({ state: fields, routed, ready = "web-2", routes = "True", observed = 3, pods = [], ...rest }) {
  const specSha = SPEC["flyte.org/spec-sha"];
  const old = { version: 1, revision: "web-1" };
  const state = { policy: { canary }, uid: "u", specSha, startedAt: 1, old, revision: "web-2", ...fields };
  const traffic = trafficOf(state);
  const template = rest.cleared ? clearingTemplate(RUNS).template : RUNS;
  const annotations = { "flyte.org/app-id": "team/dev/web", "flyte.org/app-revision": "2", ...SPEC };
  const service = trimService({
    metadata: {
      name: "web-team-dev",
      uid: "u",
      resourceVersion: "7",
      generation: 3,
      labels: identityLabels(ID),
      annotations: { ...annotations, [KEY]: JSON.stringify(state) },
    },
    spec: { template, traffic },
    status: {
      observedGeneration: observed,
      conditions: ["Ready", "RoutesReady"].map((type) => ({ type, status: routes, reason: rest.reason })),
      latestCreatedRevisionName: "web-2",
      latestReadyRevisionName: ready,
      traffic: routed ? Object.entries(routed).map(([revisionName, percent]) => ({ revisionName, percent })) : traffic,
    },
  });
  const revisions = (rest.cleared ? [2] : [1, 2]).map((generation) => {
    const labels = { ...template.metadata.labels, "serving.knative.dev/configurationGeneration": String(generation) };
    const own = { name: `web-${generation}`, labels, annotations: template.metadata.annotations };
    return { metadata: { ...own, ...rest.newest?.metadata }, status: rest.newest?.status };
  });
  const context = {
    settings: settingsWith({ publicRoutes: "all" }),
    now: NOW,
    hasFigures: rest.hasFigures ?? true,
    reading: rest.reading,
  };
  return nextOutcome({ service, revisions, pods, warnings: [] }, context);
}

/** A canary's step that began `seconds` ago, with figures that have just come. */
function after(seconds, figures?, { step = 0, note = undefined, ...reading } = {}) {
  const since = NOW - seconds * 1000;
  const state = { phase: "canary", step, since, note };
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

const REPLACE = { policy: { replace: true }, old: { version: 1, digests: ["sha256:1"] } };
const GIVEN_UP = { conditions: [{ type: "Ready", status: "False", reason: "ProgressDeadlineExceeded" }] };
const EARLIER = { annotations: { [STAMP]: "earlier" } };
const DRAINING = [{ metadata: { name: "pod", deletionTimestamp: "2026-01-02T03:04:00Z" } }];

test.for([
  ["pods that are not ready", { state: { phase: "starting" }, ready: "web-1" }],
  ["a status from before the write", { state: { phase: "starting" }, observed: 2 }],
  ["one that Knative wrote after a conflict", { state: { phase: "starting" }, reason: "NewObservedGenFailure" }],
  ["an earlier rollout's Revision that is ready", { state: { phase: "starting" }, newest: { metadata: EARLIER } }],
  ["one that has failed", { state: { phase: "starting" }, newest: { metadata: EARLIER, status: GIVEN_UP } }],
  [
    "the failure of the Revision that only cleared the way",
    {
      state: { phase: "starting", ...REPLACE },
      newest: { metadata: { labels: { "flyte.org/app-stopped": "true" } }, status: GIVEN_UP },
    },
  ],
  ["a preview whose tag has no route", { state: { phase: "preview" }, routed: { "web-1": 100 } }],
  ["a preview that is held", { state: { phase: "preview", since: 1 } }],
  ["a split that is not routed", { state: { phase: "canary", step: 1 }, routed: { "web-1": 90, "web-2": 10 } }],
  ["a split that the gateways do not have yet", { state: { phase: "canary" }, routes: "Unknown" }],
  [
    "a finish with traffic left on the old version",
    { state: { phase: "finishing" }, routed: { "web-1": 1, "web-2": 99 } },
  ],
  ["an abort whose traffic is not back", { state: { phase: "aborting" }, routed: { "web-1": 90, "web-2": 10 } }],
  ["a replace whose old pod drains", { state: { phase: "clearing", ...REPLACE }, cleared: true, pods: DRAINING }],
  ["an abort of one whose new pod drains", { state: { phase: "aborting", ...REPLACE }, cleared: true, pods: DRAINING }],
])("nothing is done for %s", ([, given]) => {
  expect(outcomeOf(given)).toBeUndefined();
});

test.for([
  ["ready pods begin the canary", { state: { phase: "starting" } }, { phase: "canary", step: 0 }, [90, 10]],
  ["or the preview", { state: { phase: "starting", policy: { hold: true } } }, { phase: "preview" }, [100, 0]],
  ["or with no policy take over", { state: { phase: "starting", policy: {} } }, { phase: "finishing" }, undefined],
  [
    "its own Revision's failure aborts",
    { state: { phase: "starting" }, newest: { status: GIVEN_UP } },
    { phase: "aborting" },
    [100],
  ],
  ["a step's time starts once it is routed", { state: { phase: "canary" } }, { since: NOW }, [90, 10]],
  ["a healthy step leads to the next", after(60, GOOD), { step: 1 }, [50, 50]],
  ["the last one to all the traffic", after(60, GOOD, { step: 1 }), { phase: "finishing" }, undefined],
  ["with no source, time alone leads on", { ...after(60), hasFigures: false }, { step: 1 }, [50, 50]],
  ["errors abort in mid-step", after(10, { ...GOOD, errors: 50 }), { phase: "aborting" }, [100]],
  ["a source that fails is noted", after(60), { step: 0, note: { kind: "noAnswer" } }, [90, 10]],
  ["so are too few requests", after(60, { ...GOOD, requests: 3 }), { note: { kind: "fewRequests" } }, [90, 10]],
  ["a restored backup aborts", { state: { phase: "canary", uid: "other" } }, { phase: "aborting" }, undefined],
])("%s", ([, given, state, percents]) => {
  const { metadata, spec } = outcomeOf(given).write.patch;
  expect([metadata.resourceVersion, JSON.parse(metadata.annotations[KEY])]).toMatchObject(["7", state]);
  expect(spec.traffic?.map(({ percent }) => percent)).toEqual(percents);
});

const ASKS = { ask: { oldRevision: "web-1", newRevision: "web-2", windowMs: 60_000 } };
const ENDS = { write: { patch: { metadata: { annotations: { [KEY]: null } } } } };

test.for([
  ["looks again in mid-step", after(10, GOOD), { lookAgainAt: NOW + 5000 }],
  ["or at the end, if that is sooner", after(58, GOOD), { lookAgainAt: NOW + 2000 }],
  ["passes no step on figures from before its end", after(60, GOOD, { end: NOW - 1 }), ASKS],
  ["nor on those of another step", after(60, GOOD, { since: 1 }), ASKS],
  ["nor on old ones", after(60, GOOD, { receivedAt: NOW - 5000 }), ASKS],
  ["writes a note once", after(90, undefined, { note: { kind: "noAnswer", at: 1 } }), { lookAgainAt: NOW + 5000 }],
  ["forgets a finished rollout", { state: { phase: "finishing" }, routed: { "web-2": 100 } }, ENDS],
  ["and one that another service has overtaken", { state: { phase: "canary", specSha: "other" } }, ENDS],
  [
    "ends an aborted version's pods once the traffic is back, and spares the old one's",
    { state: { phase: "aborting" } },
    { write: { patch: { spec: { template: { metadata: { annotations: { "flyte.org/app-spares": "web-1" } } } } } } },
  ],
  [
    "starts the new version once a replace has cleared",
    { state: { phase: "clearing", ...REPLACE }, cleared: true },
    { write: { run: { version: 2 } } },
  ],
  [
    "starts the old one on its digests after an abort",
    { state: { phase: "aborting", ...REPLACE }, cleared: true },
    { write: { run: { version: 1, digests: ["sha256:1"] } } },
  ],
])("it %s", ([, given, outcome]) => {
  expect(outcomeOf(given)).toMatchObject(outcome);
});

test("the cause of an abort names no Revision", () => {
  const message = 'ReplicaSet "web-2-deployment-dd4879d" has timed out progressing.';
  const status = { conditions: [{ ...GIVEN_UP.conditions[0], message }] };
  const { annotations } = outcomeOf({ state: { phase: "starting" }, newest: { status } }).write.patch.metadata;
  expect(JSON.parse(annotations[KEY]).cause).toMatch(/: ReplicaSet has timed out progressing\.$/);
});

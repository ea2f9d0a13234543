import { expect, test } from "vitest";
import { appWith, ID, settingsWith } from "../fixtures/apps.ts";
import { trimRevision, trimService } from "../index/trim.ts";
import { identityLabels, specAnnotations } from "../model/stored/stored-app.ts";
import { nextOutcome } from "./next-outcome.ts";

const NOW = Date.parse("2026-01-02T03:04:05Z");
const VISIBILITY = "networking.knative.dev/visibility";
const [OPENING, OPENED_AT, PINNED, GATED, STOPPED] = ["opening", "opened-at", "pinned", "gated", "stopped"].map(
  (key) => `flyte.org/app-${key}`,
);
const HIDDEN = { [VISIBILITY]: "cluster-local" };
const IS_STOPPED = { ...HIDDEN, [STOPPED]: "true" };
const GATE = { gate: { enabled: true }, publicRoutes: "none" };
const ANONYMOUS = { securityContext: { allowAnonymous: true } };

/** `revisions` has a letter for each, oldest first: `r` for one that runs, `s` for a stop's, `-` for one that is gone. */
function workloadOf({
  spec = {},
  labels = {},
  annotations = {},
  revisions = "r",
  traffic = [revisions.length],
  ready = "True",
  ...rest
}) {
  const nameOf = (generation) => `web-${generation}`;
  const labelsOf = (kind) => (kind === "s" ? { [STOPPED]: "true" } : {});
  const template = {
    metadata: { labels: labelsOf(revisions.at(-1)) },
    spec: { containers: [{ image: "app:1", command: ["serve"] }] },
  };
  const service = {
    metadata: {
      name: "web-team-dev",
      resourceVersion: "7",
      generation: 3,
      labels: { ...identityLabels(ID), ...labels },
      annotations: { "flyte.org/app-id": "team/dev/web", ...specAnnotations(appWith(spec).spec), ...annotations },
    },
    spec: { template, traffic: rest.pinnedTo && [{ revisionName: nameOf(rest.pinnedTo), percent: 100 }] },
    status: {
      observedGeneration: rest.observed ?? 3,
      conditions: ["Ready", "RoutesReady"].map((type) => ({ type, status: ready })),
      latestCreatedRevisionName: nameOf(rest.latest ?? revisions.length),
      latestReadyRevisionName: nameOf(traffic.at(-1)),
      traffic: traffic.map((generation) => ({
        revisionName: nameOf(generation),
        latestRevision: rest.follows ?? true,
      })),
      url: rest.url,
    },
  };
  const objects = [...revisions].flatMap((kind, at) => {
    const labels = { ...labelsOf(kind), "serving.knative.dev/configurationGeneration": String(at + 1) };
    return kind === "-" ? [] : [{ metadata: { name: nameOf(at + 1), labels } }];
  });
  return { service: trimService(service), revisions: objects.map(trimRevision).reverse(), pods: [], warnings: [] };
}

const outcomeOf = (state) =>
  nextOutcome(workloadOf(state), {
    settings: settingsWith({ baseDomain: "apps.test", publicRoutes: "all", ...state.settings }),
    now: NOW,
  });
const patches = (metadata, spec?) => ({
  write: { patch: { metadata: { resourceVersion: "7", ...metadata }, ...(spec && { spec }) } },
});
const deletes = (name) => ({ write: { deleteRevision: { metadata: { name } } } });
const opening = (exposure = "public") => ({ labels: HIDDEN, annotations: { [OPENING]: exposure } });
const openedAgo = (ms, url) => ({ annotations: { [OPENED_AT]: new Date(NOW - ms).toISOString() }, url });
const CLUSTER_URL = "http://web-team-dev.flyte.svc.cluster.local";

test.for([
  ["a public app", {}],
  ["a private app", { labels: HIDDEN, spec: { ingress: { private: true } } }],
  ["a hidden app whose spec is public, as no write asked to open it", { labels: HIDDEN }],
  ["an app behind a gate that was turned off", { labels: { ...HIDDEN, [GATED]: "true" } }],
  ["an opening while the older Revision has the traffic", { ...opening(), revisions: "rr", traffic: [1] }],
  ["an opening while it has some of it", { ...opening(), revisions: "rr", traffic: [1, 2] }],
  ["an opening that Knative has not seen", { ...opening(), observed: 2 }],
  ["an opening whose route is not ready", { ...opening(), ready: "Unknown" }],
  ["an opening left on an app that was stopped", { ...opening(), labels: IS_STOPPED, revisions: "s" }],
  ["a stop that is done", { labels: IS_STOPPED, revisions: "-s" }],
  [
    "a stop whose Revision the KService does not name yet",
    { labels: IS_STOPPED, revisions: "rs", latest: 1, traffic: [1] },
  ],
  ["a start that has yet to take the traffic from the stop's Revision", { revisions: "-sr", traffic: [2] }],
  ["a gradual rollout between Revisions that both run", { revisions: "rr", traffic: [1, 2], ready: "Unknown" }],
  [
    "a pin that Knative has yet to apply",
    { annotations: { [PINNED]: "true" }, revisions: "--r", pinnedTo: 3, traffic: [1, 3] },
  ],
  ["someone else's pin", { pinnedTo: 1, follows: false }],
  ["an opened app that has its public route", openedAgo(60_000, "http://web-team-dev.apps.test")],
])("nothing is done for %s", ([, state]) => {
  expect(outcomeOf(state)).toBeUndefined();
});

test.for([
  [
    "opens an app once its version has all the traffic",
    { ...opening(), revisions: "rr" },
    patches({ labels: { [VISIBILITY]: null }, annotations: { [OPENING]: null } }),
  ],
  [
    "opens it only to the gate if that was turned on meanwhile",
    { ...opening(), settings: GATE },
    patches({ labels: { ...HIDDEN, [GATED]: "true" } }),
  ],
  ["opens it no wider than was asked if the gate was turned off", opening("gated"), patches({ labels: HIDDEN })],
  [
    "keeps it hidden if its spec is private",
    { ...opening(), spec: { ingress: { private: true } } },
    patches({ labels: { ...HIDDEN, [GATED]: null } }),
  ],
  ["closes a public app when the gate is on", { settings: GATE }, patches({ labels: { ...HIDDEN, [GATED]: "true" } })],
  ["an anonymous one too", { spec: ANONYMOUS, settings: GATE }, patches({ labels: { ...HIDDEN, [GATED]: "open" } })],
  [
    "asks for a login at one whose spec cannot be read",
    { settings: GATE, annotations: { "flyte.org/spec": "" } },
    patches({ labels: { ...HIDDEN, [GATED]: "true" } }),
  ],
  ["waits for a public route", openedAgo(1000, CLUSTER_URL), { lookAgainAt: NOW + 14_000 }],
  ["gives up on it in the end", openedAgo(15_000, CLUSTER_URL), patches({ annotations: { [OPENED_AT]: null } })],
  ["deletes what is older than a stop", { labels: IS_STOPPED, revisions: "rs", traffic: [1] }, deletes("web-1")],
  ["begins with the oldest", { labels: IS_STOPPED, revisions: "rrs", traffic: [2] }, deletes("web-1")],
  ["does so even if the app was started again at once", { revisions: "rsr", traffic: [1] }, deletes("web-1")],
  ["deletes the stop's Revision once a start serves", { revisions: "-sr" }, deletes("web-2")],
  [
    "ends a gradual rollout from a deleted Revision",
    { revisions: "--r", traffic: [1, 3], ready: "Unknown" },
    patches({}, { traffic: [{ revisionName: "web-3", percent: 100 }] }),
  ],
  [
    "ends one from a stop's Revision",
    { revisions: "-sr", traffic: [2, 3], ready: "Unknown" },
    patches({}, { traffic: [{ revisionName: "web-3", percent: 100 }] }),
  ],
  [
    "follows the latest Revision again afterwards",
    { annotations: { [PINNED]: "true" }, revisions: "--r", pinnedTo: 3, follows: false },
    patches({ annotations: { [PINNED]: null } }, { traffic: null }),
  ],
])("it %s", ([, state, outcome]) => {
  expect(outcomeOf(state)).toMatchObject(outcome);
});

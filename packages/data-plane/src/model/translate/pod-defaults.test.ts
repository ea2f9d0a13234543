import { KNATIVE } from "@flyte-apps/kube";
import { expect, test } from "vitest";
import { dataPlaneKeys } from "../../config.ts";
import { appWith, ID, settingsWith } from "../../fixtures/apps.ts";
import { caveats } from "./caveats.ts";
import { buildTemplate } from "./template.ts";

const build = (spec, keys = {}) =>
  buildTemplate(ID, appWith(spec).spec, settingsWith(dataPlaneKeys.parse(keys)), undefined, "flyte");
const pod = (container, rest = {}, annotations = {}) => ({
  pod: { metadata: { annotations }, podSpec: { containers: [{ image: "app:1", ...container }], ...rest } },
});

const HARDENED = {
  imagePullSecrets: ["registry", "mirror"],
  securityContext: { runAsUser: "1000", allowPrivilegeEscalation: "false", capabilities: { drop: ["ALL"] } },
  podSecurityContext: { fsGroup: "2000", supplementalGroups: ["3000"] },
};

test("a container app gets the operator's settings, with Kubernetes' types", () => {
  expect(build({}, HARDENED).spec).toMatchObject({
    imagePullSecrets: [{ name: "registry" }, { name: "mirror" }],
    securityContext: { fsGroup: 2000, supplementalGroups: [3000] },
    containers: [
      { securityContext: { runAsUser: 1000, allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } } },
    ],
  });
});

test("an app's own values win, also one that it sets for the whole pod", () => {
  const own = pod(
    { securityContext: { allowPrivilegeEscalation: true, capabilities: { add: ["NET_BIND_SERVICE"] } } },
    {
      initContainers: [{ image: "fetch:1" }],
      securityContext: { runAsUser: 5, fsGroup: 6 },
      imagePullSecrets: [{ name: "mirror" }],
    },
  );
  const { spec } = build(own, HARDENED);
  expect(spec.imagePullSecrets).toEqual([{ name: "mirror" }, { name: "registry" }]);
  expect([spec, ...spec.containers, ...spec.initContainers].map(({ securityContext }) => securityContext)).toEqual([
    { runAsUser: 5, fsGroup: 6, supplementalGroups: [3000] },
    { allowPrivilegeEscalation: true, capabilities: { add: ["NET_BIND_SERVICE"], drop: ["ALL"] } },
    { allowPrivilegeEscalation: false, capabilities: { drop: ["ALL"] } },
  ]);
});

test.for([
  [{ securityContext: { runAsUsr: "1" } }, "securityContext.runAsUsr: unknown field; did you mean runAsUser?"],
  [{ securityContext: { runAsNonRoot: "" } }, "securityContext.runAsNonRoot: must be true or false"],
  [
    { podSecurityContext: { sysctls: [] } },
    "podSecurityContext.sysctls: is a Kubernetes field that Knative does not have",
  ],
  [{ progressDeadline: "0" }, "progressDeadline: must be at least 1s"],
])("the setting %j is refused", ([keys, line]) => {
  const { issues } = dataPlaneKeys.safeParse(keys).error;
  expect(issues.map(({ path, message }) => `${path.join(".")}: ${message}`)).toEqual([line]);
});

const SLOW = { startupProbe: { tcpSocket: { port: 7000 }, periodSeconds: 20, failureThreshold: 60 } };
const OWN_DEADLINE = pod(SLOW, {}, { [KNATIVE.progressDeadline]: "5m" });

test.for([
  [{}, undefined, undefined],
  [{}, "20m", "1200s"],
  [pod({ startupProbe: { tcpSocket: {} } }), undefined, undefined],
  [pod(SLOW), undefined, "1800s"],
  [pod(SLOW), "1m", "1260s"],
  [pod(SLOW), "1h", "3600s"],
  [OWN_DEADLINE, "1h", "5m"],
])("the progress deadline covers a slow start (%#)", ([spec, progressDeadline, expected]) => {
  expect(build(spec, { progressDeadline }).metadata.annotations[KNATIVE.progressDeadline]).toBe(expected);
});

test("an app's own deadline that is shorter than its startup probe gets a note", () => {
  expect(caveats(appWith(OWN_DEADLINE).spec, settingsWith())).toEqual([expect.stringContaining("probe's 1200s")]);
});

test("an init container reports its last output when it fails, unless it has a policy of its own", () => {
  const initContainers = [{ image: "fetch:1" }, { image: "fetch:1", terminationMessagePolicy: "File" }];
  const { spec } = build(pod({}, { initContainers }));
  expect(spec.initContainers.map((init) => init.terminationMessagePolicy)).toEqual(["FallbackToLogsOnError", "File"]);
});

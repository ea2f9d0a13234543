import { expect, test } from "vitest";
import { renderGateway } from "./caddy.ts";

test("the gateway runs with the gate, or ahead of it, and not otherwise", async () => {
  const kinds = async (values) => Object.keys(await renderGateway(values)).sort();
  const all = ["ConfigMap", "Deployment", "PodDisruptionBudget", "Service"];
  expect(await kinds({})).toEqual(all);
  const config = { apps: { gate: { enabled: false } } };
  expect(await kinds({ config: {} })).toEqual(all);
  expect(await kinds({ config, gateway: { enabled: true } })).toEqual(all);
  expect(await kinds({ config })).toEqual([]);
  // An upgrade with --reuse-values from a chart that had no gateway.
  expect(await kinds({ config, gateway: null })).toEqual([]);
});

test("its pod is hardened like the others, and asks the API's Service", async () => {
  const { spec } = (await renderGateway({ service: { port: 80 } })).Deployment.spec.template;
  expect(spec).toMatchObject({ automountServiceAccountToken: false, securityContext: { runAsNonRoot: true } });
  expect(spec.containers[0].securityContext).toEqual({
    allowPrivilegeEscalation: false,
    readOnlyRootFilesystem: true,
    capabilities: { drop: ["ALL"], add: ["NET_BIND_SERVICE"] },
  });
  expect(spec.containers[0].env).toContainEqual({ name: "CHECK_ADDRESS", value: "http://flyte-apps.system.svc:80" });
});

test("it reaches an API that admits only some", async () => {
  const { Deployment, NetworkPolicy } = await renderGateway({
    networkPolicy: { apiFrom: [{ namespaceSelector: {} }] },
  });
  const from = [{ podSelector: { matchLabels: Deployment.spec.template.metadata.labels } }];
  expect(NetworkPolicy.spec.ingress).toEqual([{ ports: [{ port: 8090 }], from }]);
});

test.each([
  [{ authTokens: {}, config: { apps: { auth: { open: true } } } }, "the gate could let nobody in"],
  [{ gateway: { fallback: "kourier-internal.kourier-system.svc:80" } }, "would expose every app"],
  [{ gateway: { knativeLocalGateway: "" } }, "knativeLocalGateway"],
  [{ config: { apps: { gate: { sessionSecret: "in-a-config-map-for-all-to-see" } } } }, "gate/sessionSecret"],
])("%j is refused", async (values, message) => {
  await expect(renderGateway(values)).rejects.toThrow(message);
});

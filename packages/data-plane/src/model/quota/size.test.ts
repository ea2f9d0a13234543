import { expect, test } from "vitest";
import { requestsOnly } from "./requests-only.ts";
import { replicaSize, SIDECAR_REQUESTS } from "./size.ts";

const asks = (cpu, rest = {}) => ({ resources: { requests: { cpu } }, ...rest });
const sidecar = (cpu) => asks(cpu, { restartPolicy: "Always" });
const MI = 2 ** 20;

test.each([
  ["adds Knative's sidecar to the containers", { containers: [asks("1"), asks("100m")] }, 1125],
  ["takes a real pod's sidecar as it is", { containers: [asks("1"), asks("300m", { name: "queue-proxy" })] }, 1300],
  ["takes a limit for a missing request", { containers: [{ resources: { limits: { cpu: "2" } } }] }, 2025],
  ["prefers the request", { containers: [{ resources: { requests: { cpu: "0" }, limits: { cpu: "2" } } }] }, 25],
  ["gives the default to a container with neither", { containers: [{}, asks("1")] }, 1125],
  ["ignores smaller init containers", { containers: [asks("1")], initContainers: [asks("1"), asks("1")] }, 1025],
  ["takes the largest init container", { containers: [asks("1")], initContainers: [asks("3"), asks("2")] }, 3000],
  ["adds init containers that stay", { containers: [asks("1")], initContainers: [sidecar("1")] }, 2025],
  ["adds them to later ones only", { containers: [{}], initContainers: [sidecar("1"), asks("3"), sidecar("2")] }, 4000],
  ["adds a runtime's overhead", { containers: [asks("0.1"), asks("0.2")], overhead: { cpu: "250m" } }, 575],
])("a replica's size %s, also in the index", (_, whole, milliCpu) => {
  for (const spec of [whole, requestsOnly(whole)])
    expect(replicaSize({ spec }, { cpu: "100m" }).milliCpu).toBe(milliCpu);
});

test("Knative's sidecar gets the default memory, unless the template sizes it", () => {
  const spec = { containers: [{ resources: { limits: { "nvidia.com/gpu": "1", "amd.com/gpu": "2" } } }] };
  const annotations = { [SIDECAR_REQUESTS.cpu]: "1", [SIDECAR_REQUESTS.memory]: "10Mi" };
  const defaults = { memory: "100Mi" };
  expect(replicaSize({ spec }, defaults)).toEqual({ milliCpu: 25, memory: 200 * MI, gpus: 3 });
  expect(replicaSize({ metadata: { annotations }, spec }, defaults)).toMatchObject({
    milliCpu: 1000,
    memory: 110 * MI,
  });
});

test("pods of one size share what the index keeps of it", () => {
  const podOf = (name) => ({ containers: [asks("1", { name, image: name, env: [{ name }] })] });
  expect(requestsOnly(podOf("a"))).toBe(requestsOnly(podOf("b")));
});

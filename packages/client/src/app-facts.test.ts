import { create } from "@bufbuild/protobuf";
import { AppSchema } from "@flyte-apps/shared/api";
import { expect, test } from "vitest";
import { replicaBoundsOf } from "./app-facts.ts";

test.each([
  [{}, undefined, "min 0, no max"],
  [{}, { min: 1, max: 3 }, "min 1, max 3"],
  [{ "autoscaling.knative.dev/min-scale": "2" }, undefined, "min 2, no max"],
  [{ "autoscaling.knative.dev/minScale": "2", "autoscaling.knative.dev/maxScale": "4" }, undefined, "min 2, max 4"],
])("a pod with the annotations %j and the replicas %j has %s", (annotations, replicas, bounds) => {
  const appPayload = { case: "pod" as const, value: { metadata: { annotations } } };
  expect(replicaBoundsOf(create(AppSchema, { spec: { appPayload, autoscaling: { replicas } } }))).toBe(bounds);
});

import { KNATIVE, type StringMap } from "@flyte-apps/kube";
import { parseDuration } from "@flyte-apps/shared";
import { spellingIn } from "../knative/scaling.ts";
import { type FieldProblem, invalidValue, outOfBounds } from "./field-problem.ts";

const LEAST_SECONDS = { [KNATIVE.window]: 6, [KNATIVE.scaleDownDelay]: 0, [KNATIVE.podRetention]: 0 };
const HOUR_MS = 3_600_000;

/** What stock Knative refuses in a template's autoscaling annotations. */
export function* scalingProblems(annotations: StringMap, allowZeroInitialScale: boolean): Generator<FieldProblem> {
  const read = (name: string) => {
    const key = spellingIn(annotations, name);
    return { text: annotations[key], path: `spec.template.metadata.annotations.${key}` };
  };
  const [min, max, initial] = [read(KNATIVE.minScale), read(KNATIVE.maxScale), read(KNATIVE.initialScale)];
  for (const { text = "0", path } of [min, max, initial]) if (!/^\d+$/.test(text)) yield invalidValue(text, path);
  if (initial.text === "0" && !allowZeroInitialScale) yield invalidValue(0, `${initial.path}=0 not allowed by cluster`);
  if (Number(max.text) > 0 && Number(max.text) < Number(min.text)) {
    yield { message: `max-scale=${max.text} is less than min-scale=${min.text}`, paths: [max.path, min.path] };
  }
  for (const [name, least] of Object.entries(LEAST_SECONDS)) {
    const { text, path } = read(name);
    if (text === undefined) continue;
    const ms = parseDuration(text);
    if (ms === undefined) yield invalidValue(text, path);
    else if (ms < least * 1000 || ms > HOUR_MS) yield outOfBounds(text, `${least}s`, "1h0m0s", path);
  }
}

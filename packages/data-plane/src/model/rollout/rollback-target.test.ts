import { expect, test } from "vitest";
import { appWith } from "../../fixtures/apps.ts";
import { rollbackTarget } from "./rollback-target.ts";

/** Such as `a@1 served back`: the spec, its digest, its outcome, and whether it was rolled back. */
function version(text) {
  const [image, outcome, back] = text.split(" ");
  const [tag, digest] = image.split("@");
  const fate = outcome && { outcome, digests: digest && [digest], rolledBack: back && true };
  return { text, app: appWith({ container: { image: `app:${tag}` } }), fate };
}

test.for([
  ["the one before", ["c served", "b served", "a served"], "b served"],
  ["past failures", ["c failed", "b failed", "a served"], "a served"],
  ["past one that never ran", ["c failed", "b none", "a served"], "a served"],
  ["one that never ran, if none served", ["c failed", "b none", "a failed"], "b none"],
  ["one from before fates were noted", ["b failed", "a"], "a"],
  ["past what was rolled back, and its copies", ["b served", "c served back", "b served", "a served"], "a served"],
  ["the same spec on another digest", ["a@2 served", "a@1 served"], "a@1 served"],
  ["nowhere, from the same spec and digest", ["a@1 served", "a@1 served"], undefined],
  ["nowhere, if all failed", ["b failed", "a failed"], undefined],
])("a rollback goes to %s", ([, newestFirst, target]) => {
  expect(rollbackTarget(newestFirst.map(version))?.text).toBe(target);
});

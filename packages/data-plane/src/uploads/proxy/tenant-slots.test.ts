import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { MAX_RUNNING, MAX_WAITING, TenantSlots } from "./tenant-slots.ts";

test("a tenant's requests wait for its own slots, and hold up no other tenant's", async () => {
  const slots = new TenantSlots();
  const take = (tenant) => {
    const request = { end: new AbortController(), state: "waiting" };
    slots.take(tenant, request.end.signal).then(
      () => Object.assign(request, { state: "running" }),
      ({ code }) => Object.assign(request, { state: code === "SlowDown" ? "refused" : "gone" }),
    );
    return request;
  };
  const red = Array.from({ length: MAX_RUNNING + MAX_WAITING + 1 }, () => take("red"));
  const watched = [...red.slice(MAX_RUNNING - 1, MAX_RUNNING + 3), red.at(-1), take("blue")];
  const states = () => setImmediate().then(() => watched.map(({ state }) => state));
  expect(await states()).toEqual(["running", "waiting", "waiting", "waiting", "refused", "running"]);
  red[MAX_RUNNING].end.abort();
  red[0].end.abort();
  expect(await states()).toEqual(["running", "gone", "running", "waiting", "refused", "running"]);
});

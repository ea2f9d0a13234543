import { writableBy } from "@flyte-apps/client";
import { Reach, type Scope } from "@flyte-apps/shared";
import { signal } from "@preact/signals";
import { api } from "./api.ts";
import { session, visit } from "./session.ts";
import { useRead } from "./use-task.ts";

/** Until the server has told, everything is offered. It is the server that refuses. */
const writable = signal(Reach.EVERYWHERE);

visit.subscribe(() => {
  writable.value = Reach.EVERYWHERE;
});

/** Keeps the caller's rights known. A renewed token may have others. */
export function useRights(): void {
  useRead(
    async (signal) => {
      const reach = await writableBy(api, { signal });
      if (!signal.aborted) writable.value = reach;
    },
    [session.value.token],
  );
}

/** A component that calls one of these is drawn again when the rights change. */
export function mayWrite(scope: Scope): boolean {
  return writable.value.covers(scope);
}

export function mayWriteSomewhere(): boolean {
  return !writable.value.isNowhere;
}

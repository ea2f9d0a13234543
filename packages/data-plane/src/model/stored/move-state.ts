import type { KService } from "@flyte-apps/kube";
import { z } from "zod";
import { readJson } from "./annotations.ts";
import type { KeyPatch } from "./key-patch.ts";
import { FLYTE_APPS_KEYS } from "./names.ts";

// While an app moves it has two KServices of one name. One write to the old one, from `leaving` to `left`, hands the
// app over, so at every moment exactly one of the two is the app.

const stateSchema = z.discriminatedUnion("phase", [
  /** The old KService, which is still the app. Only a copy made for this `attempt` can follow it. */
  z.object({ phase: z.literal("leaving"), attempt: z.string(), patienceMs: z.int().min(0) }),
  /** The old KService, which stays the app because its copy did not serve. */
  z.object({ phase: z.literal("failed"), cause: z.string() }),
  /** The old KService, once the copy with the uid `to` is the app. It serves on for gateways that have yet to hear. */
  z.object({ phase: z.literal("left"), to: z.string(), at: z.number() }),
  /** The copy. `original` is a digest of what it was made from. */
  z.object({ phase: z.literal("arriving"), attempt: z.string(), original: z.string() }),
]);

export type MoveState = z.infer<typeof stateSchema>;

export function moveOf({ metadata }: KService): MoveState | undefined {
  return readJson(metadata, FLYTE_APPS_KEYS.move, stateSchema);
}

export function moveKeys(state: MoveState | undefined): KeyPatch {
  return { [FLYTE_APPS_KEYS.move]: state ? JSON.stringify(state) : null };
}

/** Whether a KService is its app whatever others of its name there are. */
export function standsAlone(service: KService): boolean {
  const { phase } = moveOf(service) ?? {};
  return phase !== "left" && phase !== "arriving";
}

/** The one of these that is the app. They must come from one moment of the cluster's history. */
export function ownerAmong(copies: KService[]): KService | undefined {
  const owners = copies.filter((copy) => standsAlone(copy) || wasHandedTo(copy, copies));
  return owners.find(({ metadata }) => !metadata.deletionTimestamp) ?? owners[0];
}

function wasHandedTo(copy: KService, copies: KService[]): boolean {
  const handsOver = (state: MoveState | undefined) => state?.phase === "left" && state.to === copy.metadata.uid;
  return moveOf(copy)?.phase === "arriving" && copies.map(moveOf).some(handsOver);
}

import { scopeOf } from "@flyte-apps/client";
import type { Scope } from "@flyte-apps/shared";
import { mayWrite } from "../data/rights.ts";
import { Notice } from "./notices.tsx";

/** Warns, before anything is sent, that a form names a place where the caller may not write. */
export function UnlessWritable({ scope }: { scope: Scope }) {
  return mayWrite(scope) ? null : <Notice tone="warn">You have no right to write for {scopeOf(scope)}.</Notice>;
}

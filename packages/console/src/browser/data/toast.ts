import { signal } from "@preact/signals";
import { visit } from "./session.ts";

const TOAST_MS = 5000;

export const latestToast = signal("");
let timer = 0;

/** Shows a line of news for a few seconds. */
export function toast(text: string): void {
  latestToast.value = text;
  clearTimeout(timer);
  if (text) timer = window.setTimeout(toast, TOAST_MS, "");
}

visit.subscribe(() => toast(""));

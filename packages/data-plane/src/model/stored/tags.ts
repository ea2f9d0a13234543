import type { KService } from "@flyte-apps/kube";

// A traffic tag gives one of an app's two versions a host of its own: the tag, a hyphen, and the KService's name.

const LETTERS = { serving: "o", candidate: "p" };
const MAX_DNS_LABEL = 63;

/** The longest name of a KService that leaves room for a tag. */
export const MAX_TAGGED_NAME = MAX_DNS_LABEL - "p123456-".length;

/** A tag holds a part of the KService's uid, so that nobody can take its host before the app exists. */
export function tagOf({ metadata: { uid = "" } }: KService, side: keyof typeof LETTERS): string {
  return LETTERS[side] + uid.slice(0, 6);
}

/** The name of the KService, if there is one, whose tag could give the first label of a host. */
export function taggedNameIn(label: string): string | undefined {
  return /^[op][0-9a-f]{6}-(.+)$/.exec(label)?.[1];
}

export function isTaggedLabelOf(service: KService, label: string): boolean {
  return [tagOf(service, "serving"), tagOf(service, "candidate")].includes(label.split("-")[0] ?? "");
}

/** Each includes those before it. `call` is for apps' own URLs, and the others are for the API. */
export const RIGHTS = ["call", "read", "write"] as const;
export type Right = (typeof RIGHTS)[number];

export interface ProjectEntry {
  /** As `Reach` takes it. */
  where: string;
  right: Right;
}

export const PROJECT_ENTRY_RULE =
  'must be PROJECT or PROJECT/DOMAIN, with "*" for all of either, and may end in :write, :read or :call';

const PART = String.raw`(?:\*|[A-Za-z0-9](?:[A-Za-z0-9-]*[A-Za-z0-9])?)`;
const QUALIFIED = new RegExp(`^(${PART}(?:/${PART})?)(?::(${RIGHTS.join("|")}))?$`);

/** Reads one entry of `projects` in a token, a rule or a claim, such as `search`, `search/dev` or `search/prod:read`. */
export function parseProjectEntry(text: string): ProjectEntry | undefined {
  // A plain name is not checked. If no project can have it, it matches none.
  if (!/[/:]/.test(text)) return { where: text, right: "write" };
  const [, where, right = "write"] = QUALIFIED.exec(text) ?? [];
  return where === undefined ? undefined : { where, right: right as Right };
}

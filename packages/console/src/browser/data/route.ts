import type { AppName } from "@flyte-apps/shared/api";
import { Cell } from "./cell.ts";

function parse() {
  const [, path = "", query] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { path: path.split("/").filter(Boolean), query: new URLSearchParams(query) };
}

/** Pages live in the fragment, so that the server has one path to serve. */
export const route = new Cell(parse());

addEventListener("hashchange", () => {
  route.value = parse();
});

/** The parts of an id hold nothing that needs escaping. */
export function appHref({ project, domain, name }: AppName, page?: string): string {
  return ["#/apps", project, domain, name, page].filter(Boolean).join("/");
}

export function go(href: string): void {
  location.hash = href;
}

/** Changes the list's filters without adding to the browser's history. */
export function setFilters(changes: Record<string, string>): void {
  const filters = Object.entries({ ...Object.fromEntries(route.value.query), ...changes });
  const query = new URLSearchParams(filters.filter(([, value]) => value));
  history.replaceState(null, "", query.size > 0 ? `#/?${query}` : "#/");
  route.value = parse();
}

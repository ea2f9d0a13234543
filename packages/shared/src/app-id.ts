import { invalid } from "./errors.ts";

/** An identifier without its org, which takes no part in look-ups. */
export interface AppName {
  project: string;
  domain: string;
  name: string;
}

/** Unambiguous for ids that passed `checkId`, whose parts hold no slash. */
export function appKey({ project, domain, name }: AppName): string {
  return `${project}/${domain}/${name}`;
}

const PART = /^[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?$/i;

/** Refuses an id that cannot be stored in labels and become a host name. */
export function checkId<T extends AppName>(id: T | undefined, field: string): T {
  if (!id) throw invalid(field, "is required");
  for (const part of ["project", "domain", "name"] as const) {
    if (id[part] === "") throw invalid(`${field}.${part}`, "is required");
    if (!PART.test(id[part])) {
      const rule = "must be at most 63 letters, digits and hyphens, with no hyphen at either end";
      throw invalid(`${field}.${part}`, rule, id[part]);
    }
  }
  if (/^\d/.test(id.name))
    throw invalid(`${field}.name`, "must start with a letter, as it begins a host name", id.name);
  return id;
}

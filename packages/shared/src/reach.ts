/** One project in one domain. An empty part stands for every project, or for every domain. */
export interface Scope {
  project: string;
  domain: string;
}

/** In UserInfo's `additional_claims`: for each of `call`, `read` and `write`, the entries of the caller's `Reach`. */
export const RIGHTS_CLAIM = "flyte_apps_rights";

const ANY = "*";

/** The projects and domains in which a caller has one right. */
export class Reach {
  static readonly EVERYWHERE = new Reach([ANY]);
  static readonly NOWHERE = new Reach([]);

  readonly isEverywhere: boolean;
  readonly #domainsByProject = new Map<string, Set<string>>();

  /** Each entry is `PROJECT` or `PROJECT/DOMAIN`, and either part may be a star. Any other text adds nothing. */
  constructor(entries: Iterable<string>) {
    for (const entry of entries) {
      const [project, domain = ANY, ...extra] = entry.split("/");
      if (!project || !domain || extra.length > 0) continue;
      this.#domainsByProject.set(project, (this.#domainsByProject.get(project) ?? new Set<string>()).add(domain));
    }
    this.isEverywhere = this.#has(ANY, ANY);
  }

  /** Whether it holds all of the scope. */
  covers({ project, domain }: Scope): boolean {
    return this.isEverywhere || this.#has(project, domain) || this.#has(ANY, domain);
  }

  /** Whether it holds at least one of the project's domains. */
  touches(project: string): boolean {
    return this.#domainsByProject.has(project) || this.#domainsByProject.has(ANY);
  }

  get isNowhere(): boolean {
    return this.#domainsByProject.size === 0;
  }

  /** The projects that its entries name. */
  get namedProjects(): string[] {
    return [...this.#domainsByProject.keys()].filter((project) => project !== ANY);
  }

  /** The same, unless it also holds a domain of every project. */
  get onlyProjects(): string[] | undefined {
    return this.#domainsByProject.has(ANY) ? undefined : this.namedProjects;
  }

  /** The domains that its entries name for this project, or for all. */
  namedDomains(project: string): string[] {
    const named = [project, ANY].flatMap((key) => [...(this.#domainsByProject.get(key) ?? [])]);
    return [...new Set(named)].filter((domain) => domain !== ANY);
  }

  /** In the form that the constructor takes. */
  get entries(): string[] {
    return [...this.#domainsByProject].flatMap(([project, domains]) =>
      domains.has(ANY) ? project : Array.from(domains, (domain) => `${project}/${domain}`),
    );
  }

  #has(project: string, domain: string): boolean {
    const domains = this.#domainsByProject.get(project);
    return domains !== undefined && (domains.has(ANY) || domains.has(domain));
  }
}

/** Whether a scope, in which an empty part means all, holds a tenant. */
export function reaches({ project, domain }: Scope, tenant: Scope): boolean {
  return ["", tenant.project].includes(project) && ["", tenant.domain].includes(domain);
}

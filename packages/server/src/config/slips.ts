import { fold, isRecord, nearestName } from "@flyte-apps/shared";
import { environmentName, type SchemaKey } from "./schema-keys.ts";

// A file may be a whole Flyte configuration, and the environment holds other programs' variables, so neither can be
// checked strictly. These functions find what was meant for us there, and would otherwise be ignored.

/** Flyte has top-level sections of these names too. They hold none of our keys. */
const SHARED_WITH_FLYTE = ["auth", "server"];

/** Kubernetes sets these for each Service whose name starts with flyte-apps. */
const SERVICE_LINK = /_SERVICE_(HOST|PORT(_\w+)?)=|_PORT_\d+_(TCP|UDP|SCTP)(_\w+)?=|_PORT=(tcp|udp|sctp):/;

/** Says for each top-level key of a file that was meant for us where it belongs. */
export function slipsInFile(document: Record<string, unknown>, keys: SchemaKey[]): string[] {
  const sections = keys.filter(({ parents }) => parents.length === 0);
  const foreign = Object.entries(document).filter(([typed]) => !named(sections, typed).length);
  return foreign.flatMap(([typed, value]) => {
    const isFlytes = SHARED_WITH_FLYTE.includes(fold(typed)) && !named(keys, typed).some((key) => fits(value, key));
    const home = isFlytes ? undefined : homeOf(typed, keys);
    if (home) return [`${typed}: is at the top level, where it would be ignored; ${home}`];
    const meant = nearestName(
      typed,
      sections.filter((key) => fits(value, key)).map(({ name }) => name),
    );
    if (meant) return [`${typed}: unknown section; did you mean ${meant}?`];
    return buriedSections(value, typed, sections);
  });
}

/** Advice for a key of ours that stands in the wrong place. */
export function homeOf(typed: string, keys: SchemaKey[]): string | undefined {
  const homes = named(keys, typed).map(({ parents }) =>
    parents.length ? `under ${parents.join(".")}` : "at the top level",
  );
  return homes.length > 0 ? `it belongs ${homes.join(" or ")}` : undefined;
}

/** Names each variable that starts like ours and that nothing reads. `others` are read by other parts of the program. */
export function slipsInEnvironment(
  environment: Record<string, string | undefined>,
  keys: SchemaKey[],
  others: string[],
): string[] {
  const prefixes = keys.filter(({ parents }) => parents.length === 0).map(({ name }) => fold(environmentName([name])));
  const settings = keys.filter(({ children, isInList }) => children.length === 0 && !isInList);
  const known = [...settings.map(({ parents, name }) => environmentName([...parents, name])), ...others];
  return Object.keys(environment)
    .filter((name) => prefixes.some((prefix) => fold(name).startsWith(prefix)) && !known.includes(name))
    .filter((name) => !SERVICE_LINK.test(`${name}=${environment[name]}`))
    .map((name) => {
      const meant = nearestName(name, known);
      return `${name}: unknown variable; ${meant ? `did you mean ${meant}?` : "unset it"}`;
    });
}

/** Finds our sections inside another, which is how the values of our chart and of Flyte's hold them. */
function buriedSections(value: unknown, path: string, sections: SchemaKey[]): string[] {
  if (!isRecord(value)) return [];
  return Object.entries(value).flatMap(([typed, child]) => {
    if (!named(sections, typed).some((section) => fits(child, section)))
      return buriedSections(child, `${path}.${typed}`, sections);
    const hint = path === "config" ? ". This is the form of the chart's values; give only what is under config" : "";
    return [`${path}.${typed}: would be ignored there; it belongs at the top level${hint}`];
  });
}

function named(keys: SchemaKey[], typed: string): SchemaKey[] {
  return keys.filter(({ name }) => fold(name) === fold(typed));
}

/** Whether the value holds any key of this section. */
function fits(value: unknown, { children }: SchemaKey): boolean {
  return isRecord(value) && Object.keys(value).some((typed) => children.some((child) => fold(child) === fold(typed)));
}

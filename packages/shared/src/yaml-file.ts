import { readFileSync } from "node:fs";
import { messageOf, SetupError } from "./errors.ts";
import { parseYaml } from "./yaml-text.ts";

/** The documents of a YAML or JSON file, or given its bytes, of standard input. */
export function readYamlFile(path: string | Uint8Array, parse: (text: string) => unknown[] = parseYaml): unknown[] {
  try {
    return parse(
      new TextDecoder("utf-8", { fatal: true }).decode(typeof path === "string" ? readFileSync(path) : path),
    );
  } catch (error) {
    throw new SetupError(`${typeof path === "string" ? path : "standard input"}: ${messageOf(error)}`);
  }
}

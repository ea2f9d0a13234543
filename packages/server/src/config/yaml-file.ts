import { readFileSync } from "node:fs";
import { messageOf, parseYaml, SetupError } from "@flyte-apps/shared";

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

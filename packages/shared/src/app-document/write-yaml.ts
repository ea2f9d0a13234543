import type { JsonValue } from "@bufbuild/protobuf";
import { Document, isPair, visit } from "yaml";
import { TEXT_FIELDS } from "./pod-spec.ts";

/** Text that would not read back the same without quotes or as a block, though the library writes it so. */
const NEEDS_QUOTES = /^\s|^<<$|[\u00a0\u2007\u202f]/;

/** YAML that `appDocuments` reads back as the same value. */
export function toYaml(value: JsonValue): string {
  // Pod specs are read as YAML 1.1 too, where `no` is false and `2024_01` is a number.
  const document = new Document(value, { compat: "yaml-1.1", aliasDuplicateObjects: false });
  visit(document, {
    Scalar(_, node, path) {
      if (typeof node.value === "string") {
        if (NEEDS_QUOTES.test(node.value)) node.type = "QUOTE_DOUBLE";
        return;
      }
      // Flyte's SDK can store `cpu: 1` as a number, which without a tag would be read back as text.
      const keys = path.filter(isPair).map(({ key }) => String(key));
      const inPodSpec = keys.includes("podSpec") ? keys.slice(keys.indexOf("podSpec")) : [];
      if (node.value !== null && inPodSpec.some((key) => TEXT_FIELDS.has(key)))
        node.tag = `tag:yaml.org,2002:${typeTag(node.value)}`;
    },
  });
  return document.toString({ lineWidth: 0, blockQuote: "literal", doubleQuotedAsJSON: true });
}

function typeTag(value: unknown): string {
  if (typeof value === "boolean") return "bool";
  return Number.isSafeInteger(value) ? "int" : "float";
}

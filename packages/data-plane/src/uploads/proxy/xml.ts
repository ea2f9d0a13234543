// The few XML documents that the proxy reads are flat, so patterns do for a parser.

export const XML_HEAD = '<?xml version="1.0" encoding="UTF-8"?>\n';

const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

export function escapeXml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

/** The text of each element of this name that holds nothing but text. */
export function textsOf(xml: string, element: string): string[] {
  return Array.from(xml.matchAll(new RegExp(`<${element}>([^<]*)</${element}>`, "g")), ([, text = ""]) =>
    text.replace(/&(amp|lt|gt|quot|apos|#\d{1,5}|#x[\da-fA-F]{1,5});/g, (_, entity: string) =>
      entity.startsWith("#") ? String.fromCodePoint(Number(entity.replace("#", "0"))) : (ENTITIES[entity] ?? ""),
    ),
  );
}

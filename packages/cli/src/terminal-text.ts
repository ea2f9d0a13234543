/** Controls, which a terminal would obey, and the marks that reorder text on screen. */
const UNSAFE = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

export function escapeCharacter(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Someone else's text as one line that a terminal only shows. */
export function safeLine(text: string): string {
  return text.replace(UNSAFE, (character) => (character === "\t" ? character : escapeCharacter(character)));
}

/** The same for text that may keep its line breaks. */
export function safeText(text: string): string {
  return text.split(/\r?\n/).map(safeLine).join("\n");
}

const QUANTITY = /^\+?(\d{1,20}(?:\.\d{0,20})?|\.\d{1,20})(?:([KMGTPE]i|[numkMGTPE])|[eE]([+-]?\d{1,2}))?$/;
const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** The size of a Kubernetes quantity, exact enough to compare two, or NaN if the text is none. */
export function sizeOf(text: string): number {
  const [, amount, suffix = "", exponent] = QUANTITY.exec(text) ?? [];
  if (!amount) return Number.NaN;
  if (suffix.endsWith("i")) return Number(amount) * 1024 ** ("KMGTPE".indexOf(suffix.charAt(0)) + 1);
  return Number(`${amount}e${exponent ?? DECIMAL_EXPONENTS[suffix] ?? 0}`);
}

const UNIT_MS: Record<string, number> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/g;

/** Milliseconds in a duration written as in Go (`30s`, `1h30m`, `0`), or undefined if it is none. */
export function parseDuration(text: string): number | undefined {
  if (text === "0") return 0;
  if (text === "" || text.replace(TERM, "") !== "") return undefined;
  return text.matchAll(TERM).reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
}

/** Such as `2m` or `1h30m5s`, to the nearest second. `parseDuration` reads it back. */
export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  const terms = Object.entries(parts).flatMap(([unit, amount]) => (amount > 0 ? `${amount}${unit}` : []));
  return terms.join("") || "0s";
}

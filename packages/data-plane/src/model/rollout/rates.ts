/** Chance alone gives a G statistic this high about once in 10,000 comparisons. */
const SURE = 14;

/** So many of a version's requests. */
export interface Rate {
  count: number;
  of: number;
}

export function percentOf({ count, of }: Rate): number {
  return of > 0 ? Math.min(100, (100 * count) / of) : 0;
}

/**
 * Whether two rates differ by more than chance, by the G-test. Callers make mistakes and give up at both versions, and
 * a small sample can show many more of those at one of them.
 */
export function differSurely(a: Rate, b: Rate): boolean {
  const pooled = { count: a.count + b.count, of: a.of + b.of };
  return 2 * (logLikelihood(a) + logLikelihood(b) - logLikelihood(pooled)) > SURE;
}

function logLikelihood({ count, of }: Rate): number {
  const term = (part: number) => (part > 0 ? part * Math.log(part / of) : 0);
  return term(count) + term(of - count);
}

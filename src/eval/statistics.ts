/** For 95%. */
const Z = 1.959964;

export const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Wilson's score interval for a share of `rate` among `n`. */
export function wilson(rate: number, n: number): [number, number] {
  const centre = rate + Z ** 2 / (2 * n);
  const reach = Z * Math.sqrt((rate * (1 - rate)) / n + Z ** 2 / (4 * n ** 2));
  const scale = 1 + Z ** 2 / n;
  return [rate === 0 ? 0 : (centre - reach) / scale, rate === 1 ? 1 : (centre + reach) / scale];
}

/** The exact two-sided sign test: how often a fair coin would split at least this unevenly. */
export function signTest(worse: number, better: number): number {
  const n = worse + better;
  // In logarithms, since 2 ** -n is 0 for a large suite.
  let term = -n * Math.LN2;
  let tail = 0;
  for (let k = 0; k <= Math.min(worse, better); k++) {
    tail += Math.exp(term);
    term += Math.log((n - k) / (k + 1));
  }
  return Math.min(1, 2 * tail);
}

/** The z-score for 95% confidence. */
const Z = 1.959964;

export const mean = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;

/** Wilson's score interval for a share of `rate` among `n`. */
export function wilson(rate: number, n: number): [number, number] {
  const centre = rate + Z ** 2 / (2 * n);
  const margin = Z * Math.sqrt((rate * (1 - rate)) / n + Z ** 2 / (4 * n ** 2));
  const scale = 1 + Z ** 2 / n;
  return [rate === 0 ? 0 : (centre - margin) / scale, rate === 1 ? 1 : (centre + margin) / scale];
}

/** The exact two-sided sign test: how often a fair coin would split at least this unevenly. */
export function signTest(worse: number, better: number): number {
  const n = worse + better;
  // Work in logarithms, because 2 ** -n underflows to 0 for a large suite.
  let term = -n * Math.LN2;
  let tail = 0;
  for (let k = 0; k <= Math.min(worse, better); k++) {
    tail += Math.exp(term);
    term += Math.log((n - k) / (k + 1));
  }
  return Math.min(1, 2 * tail);
}

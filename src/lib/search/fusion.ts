// Joins the ranking by words and the ranking by meaning.

/** How many of a ranking's best scores set its scale. */
const RANKED = 50;

/** Maps scores to 0 to 1: the best gets 1, and the one at place `RANKED` (or the last) gets 0. */
function scaled(scores: (number | undefined)[]): number[] {
  const known = scores.filter((score) => score !== undefined);
  const best = known.sort((a, b) => b - a).slice(0, RANKED);
  const top = best[0] ?? 0;
  const floor = best.length > 1 ? Math.max(0, best.at(-1)!) : 0;
  return scores.map((score = 0) => (score > floor ? (score - floor) / (top - floor) : 0));
}

/** Of scaled scores: 1 if the best stands alone, and more for each that comes near it. 0 if all are the same. */
const crowding = (scores: number[]): number => Math.hypot(...scores.filter(Boolean));

/**
 * What meaning adds to each item's score by words, where the best of those is 1. Cosines have no common range, and a
 * model that cannot read the text still has a nearest item. So meaning counts by how far its best items stand out,
 * compared with the best by words, and never for more than words do.
 */
export function meaningScores(byWords: number[], cosines: (number | undefined)[]): number[] {
  const byMeaning = scaled(cosines);
  const wordCrowding = crowding(scaled(byWords));
  const weight = wordCrowding ? Math.min(1, wordCrowding / crowding(byMeaning)) : 1;
  return byMeaning.map((score) => weight * score);
}

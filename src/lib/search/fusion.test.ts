import { expect, test } from "vitest";
import { meaningScores } from "./fusion.ts";

const list = (scoreAt) => Array.from({ length: 100 }, (_, at) => scoreAt(at));
/** The cosines of a model that cannot read the text. The last item happens to be the nearest. */
const noise = list((at) => 0.6 + at / 1000);
const lastStandsOut = list((at) => (at === 99 ? 0.8 : 0.1 + at / 10_000));

function best(byWords, cosines) {
  const scores = meaningScores(byWords, cosines).map((score, at) => score + byWords[at]);
  return scores.indexOf(Math.max(...scores));
}

test("a clear match by words stays first when no item stands out by meaning", () => {
  const byWords = list((at) => (at === 0 ? 1 : 0.2 + at / 1000));
  expect(best(byWords, noise)).toBe(0);
});

test("an item that stands out by meaning comes first when many match the words about as well", () => {
  const byWords = list((at) => 1 - at / 200);
  expect(best(byWords, lastStandsOut)).toBe(99);
});

test.each([0, 1])("meaning decides when every item scores %d by words", (score) => {
  expect(meaningScores(Array(100).fill(score), noise).at(-1)).toBe(1);
});

test("meaning never counts for more than words", () => {
  const byWords = list((at) => (at < 40 ? 1 : 0));
  expect(Math.max(...meaningScores(byWords, lastStandsOut))).toBe(1);
});

test("an item with no vector gets nothing", () => {
  expect(meaningScores([1, 0], [undefined, 0.4])).toEqual([0, 1]);
  expect(meaningScores([1, 0], [undefined, undefined])).toEqual([0, 0]);
});

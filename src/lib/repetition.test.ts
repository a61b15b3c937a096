import fc from "fast-check";
import { expect, test } from "vitest";
import { createRepetitionWatcher } from "./repetition.ts";

const numbered = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("");
const prose = (length) => numbered(length / 4, (index) => `${index.toString(36)} `.padStart(4, "x"));

/** How many characters were read when the watcher gave its error. */
function cutAt(text, size = 100) {
  const watch = createRepetitionWatcher();
  for (let at = 0; at < text.length; at += size) if (watch(text.slice(at, at + size))) return at + size;
  return undefined;
}

test.each([
  ["one character", "a".repeat(100_000), 20_000],
  ["a sentence after other text", prose(4000) + "我现在查看舱单。".repeat(10_000), 24_000],
  ["a passage of 8,000 characters", prose(8000).repeat(10), 24_000],
])("%s is cut off early", (_name, text, expected) => expect(cutAt(text)).toBe(expected));

test.each([
  ["19,900 of one character", `${"a".repeat(19_900)} ${prose(4000)}`],
  ["a table", numbered(5000, (index) => `| MSCU${index} | Gdansk | 40 ft | in transit |\n`)],
  ["a log that is mostly one line", numbered(40, (index) => `${"WARN retrying\n".repeat(300)}batch ${index}\n`)],
  ["a long text, twice", prose(16_000).repeat(2)],
])("%s is read to its end", (_name, text) => expect(cutAt(text)).toBeUndefined());

test("a loop is found however the text is split", () => {
  const property = fc.property(fc.string({ minLength: 1 }), fc.integer({ min: 1, max: 50_000 }), (passage, size) => {
    const read = cutAt(prose(1000) + passage.repeat(22_000 / passage.length), size);
    expect(read).toBeLessThan(21_000 + size);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

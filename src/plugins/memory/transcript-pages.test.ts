import { expect, test } from "vitest";
import { page } from "./page.ts";
import { bestMatches, pageOfPassages, passagesOf } from "./transcript-pages.ts";

const texts = Array.from(
  { length: 400 },
  (_, at) => `${at % 150 === 7 ? "zebra" : "horse"} ${at} ${"🚢 ".repeat(at * 2)}end`,
);
async function* messages() {
  for (const content of texts) yield { role: "user", content };
}

test("a page of the stream is that page of the whole text", async () => {
  const whole = texts.map((text) => `[user] ${text}`).join("\n");
  const firstEnd = whole.indexOf("\n");
  for (const offset of [0, firstEnd, firstEnd + 1, 200_000, 200_001, 200_002, whole.length - 9, whole.length + 9]) {
    expect(await pageOfPassages(passagesOf(messages()), offset)).toBe(page(whole, offset));
  }
});

test("the best matches are found across rounds, in the order asked for", async () => {
  const find = (query, ties) => bestMatches(query, messages(), ({ content }) => content, 2, ties);
  const numbers = (found) => found.map(({ content }) => content.split(" ")[1]);
  expect(numbers(await find("zebra", "newest"))).toEqual(["307", "157"]);
  expect(numbers(await find("zebra", "oldest"))).toEqual(["7", "157"]);
});

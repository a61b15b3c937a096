import fc from "fast-check";
import { marked } from "marked";
import { expect, test } from "vitest";
import { toRepositoryMarkdown } from "./markdown-dialects.ts";
import { toSlackMrkdwn, toTelegramHtml } from "./other-dialects.ts";
import { splitMarkdown } from "./split-markdown.ts";

const FAMILY = "👨‍👩‍👧";
const word = fc.constantFrom("ship", "航次", "a&b", "x<y", "😀", FAMILY, "e\u0301", "end.", "好。");
const line = fc.tuple(fc.array(word, { minLength: 1, maxLength: 60, size: "max" }), fc.constantFrom(" ", ""));
const lines = fc.array(
  line.map(([words, gap]) => words.join(gap)),
  { minLength: 1, maxLength: 4 },
);
const block = fc.tuple(lines, fc.boolean()).map(([all, isCode]) => {
  return isCode ? `\`\`\`ts\n${all.join("\n")}\n\`\`\`` : all.join("\n");
});
const answer = fc.array(block, { maxLength: 5 }).map((blocks) => blocks.join("\n\n"));
const limit = fc.integer({ min: 100, max: 600 });
const unit = fc.constantFrom("characters" as const, "bytes" as const);

const withoutSpace = (text: string) => text.replace(/\s/g, "");
const textIn = (type: string, pieces: string[]) =>
  withoutSpace(
    pieces
      .flatMap((piece) => marked.lexer(piece))
      .map((token) => (token.type === type ? token.text : ""))
      .join(""),
  );

test("code stays code, text stays text, and no character is lost or cut", () => {
  const property = fc.property(answer, limit, unit, (text, limit, unit) => {
    const pieces = splitMarkdown(text, { limit, unit });
    for (const type of ["code", "paragraph"]) expect(textIn(type, pieces)).toBe(textIn(type, [text]));
    for (const piece of pieces) {
      expect(Buffer.from(piece).toString()).toBe(piece);
      expect(piece.replaceAll(FAMILY, "").replaceAll("e\u0301", "")).not.toMatch(/\u200d|\u0301|👨|👧/u);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test("each message is within the limit after it is converted", () => {
  const marks = fc.constantFrom("```", "~~~", "\n", "\n\n", "> ", "- ", "**", "|", "&", "<", "@a", "汉", "    ", "x");
  const noise = fc.array(marks, { maxLength: 300, size: "max" }).map((parts) => parts.join(""));
  const convert = fc.constantFrom(toTelegramHtml, toSlackMrkdwn, toRepositoryMarkdown);
  const property = fc.property(fc.oneof(answer, noise), limit, unit, convert, (text, limit, unit, convert) => {
    for (const piece of splitMarkdown(text, { limit, unit, convert })) {
      expect(unit === "bytes" ? Buffer.byteLength(piece) : piece.length).toBeLessThanOrEqual(limit);
      expect(piece.trim()).not.toBe("");
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test.each([
  ["paragraphs", "one\n\ntwo\nthree four five", ["one", "two\nthree four five"]],
  ["lines", "one. two\nthree four five", ["one. two", "three four five"]],
  ["sentences", "One two. Three four five", ["One two. ", "Three four five"]],
  ["words", "one two three four fifteen", ["one two three four ", "fifteen"]],
  ["a block and the text before it", "See:\n```\na\n\nb\nc\nd\n```", ["See:", "```\na\n\nb\nc\nd\n```"]],
  ["lines of code", "```ts\none\ntwo\nthree\n```", ["```ts\none\ntwo\n```", "```ts\nthree\n```"]],
  ["Windows paragraphs", "one\r\n\r\ntwo\r\nthree four five", ["one", "two\nthree four five"]],
])("it cuts between %s", (_, text, pieces) => {
  expect(splitMarkdown(text, { limit: 20 })).toEqual(pieces);
});

test("a code block in a list is opened again outside the list", () => {
  const text = "10. ```py\n    if a:\n        b()\n    if c:\n        d()\n    ```";
  expect(splitMarkdown(text, { limit: 40 })).toEqual([
    "10. ```py\n    if a:\n        b()\n    ```",
    "```py\nif c:\n    d()\n```",
  ]);
});

test("each part of a table has the header", () => {
  const rows = Array.from({ length: 30 }, (_, n) => `| ${n} | x |`);
  const pieces = splitMarkdown(["| n | v |", "|-|-|", ...rows].join("\n"), { limit: 100 });
  expect(new Set(pieces.map((piece) => piece.split("\n")[0]))).toEqual(new Set(["| n | v |"]));
  expect(pieces.flatMap((piece) => piece.split("\n").slice(2))).toEqual(rows);
});

test("blank text gives no message, and a limit that holds no character is refused", () => {
  expect(splitMarkdown(" \n\n", { limit: 10 })).toEqual([]);
  expect(() => splitMarkdown("汉", { limit: 2, unit: "bytes" })).toThrow(/too small/);
});

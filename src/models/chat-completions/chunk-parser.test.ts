import fc from "fast-check";
import { expect, test } from "vitest";
import { createChunkParser } from "./chunk-parser.ts";

const text = fc.oneof(fc.string({ unit: "grapheme" }), fc.constantFrom('"', "\\", "content", '"content":"x"', null));
const shapes = [
  (content) => ({ choices: [{ delta: { content }, finish_reason: null }] }),
  (content) => ({ choices: [{ delta: { content, refusal: content }, finish_reason: null }] }),
  (content) => ({ choices: [{ delta: { content }, finish_reason: "stop" }] }),
  (content) => ({ choices: [{ delta: { content: null, reasoning_content: content } }] }),
  (content) => ({ note: { content }, choices: [{ delta: { content: "fixed" } }] }),
];

test("it gives what JSON.parse gives, for any run of chunks", () => {
  const run = fc.tuple(fc.constantFrom(...shapes), fc.array(text, { maxLength: 4 }));
  const property = fc.property(fc.array(run), fc.constantFrom(0, 1), (runs, indent) => {
    const parse = createChunkParser();
    for (const chunk of runs.flatMap(([shape, texts]) => texts.map(shape))) {
      expect(parse(JSON.stringify(chunk, null, indent))).toEqual(chunk);
    }
  });
  fc.assert(property, { seed: 1 });
});

test("a chunk like the last is not parsed again, and a broken one still throws", () => {
  const parse = createChunkParser();
  const [first, second] = ["a", "b"].map((content) => JSON.stringify(shapes[0](content)));
  expect(parse(first)).toBe(parse(second));
  expect(() => parse(second.replace('"b"', '"b'))).toThrow(SyntaxError);
});

import { expect, test } from "vitest";
import { createValidator } from "./validator.ts";

const WORDS = "^(\\w+\\s?)*$";
const SENTENCE = "Booking confirmed for the Rotterdam sailing on Friday morning";
const keywords = async (schema, value) => (await createValidator(schema))(value).map(({ keyword }) => keyword);

test("a pattern that would backtrack gets its true answer, wherever it stands", async () => {
  expect(await keywords({ pattern: WORDS }, SENTENCE)).toEqual([]);
  expect(await keywords({ pattern: WORDS }, `${SENTENCE}.`)).toEqual(["pattern"]);
  expect(await keywords({ propertyNames: { pattern: WORDS } }, { [`${SENTENCE}.`]: 1 })).toContain("pattern");
  const numbers = { patternProperties: { [WORDS]: { type: "number" } } };
  expect(await keywords(numbers, { [`${SENTENCE}.`]: "x" })).toEqual([]);
  expect(await keywords(numbers, { [SENTENCE]: "x" })).toContain("type");
});

test.each([
  ["^(?=.*\\d)\\w+$", "abc1", "abc"],
  ["^(a|b)\\1$", "aa", "ab"],
  ["^\\p{Script=Han}+$", "鹿特丹", "Rotterdam"],
  ["^[\\u4e00-\\u9fa5]+\\s.$", "订舱\u3000😀", "订舱 \r"],
])("%s means what it does in JavaScript", async (pattern, fits, breaks) => {
  expect([await keywords({ pattern }, fits), await keywords({ pattern }, breaks)]).toEqual([[], ["pattern"]]);
});

test("a check that cannot be made linear is stopped, and the value is refused", async () => {
  const twice = (level) => ({ anyOf: [0, 1].map(() => ({ $ref: `#/$defs/${level + 1}` })) });
  const $defs = { ...Array.from({ length: 60 }, (_, level) => twice(level)), 60: { type: "string" } };
  expect(await keywords({ $defs, $ref: "#/$defs/0" }, "x")).toEqual(["time"]);
  expect(await keywords({ pattern: `(?=B)${WORDS}` }, `${SENTENCE}.`)).toEqual(["time"]);
  expect(await keywords({ format: "url" }, `http://${"a".repeat(80)}_`)).toEqual(["time"]);
  expect(/x/.constructor).toBe(RegExp);
});

test("uniqueItems takes a long list, and finds a repeat whatever the order of its fields", async () => {
  const validate = await createValidator({ uniqueItems: true });
  expect(validate(Array.from({ length: 10_000 }, (_, id) => ({ name: `${SENTENCE} ${id}` })))).toEqual([]);
  expect(validate([{ a: 1, b: 2 }, 3, { b: 2, a: 1 }])).toMatchObject([{ keyword: "uniqueItems" }]);
  expect(validate([[1, 1], "1", 1])).toEqual([]);
});

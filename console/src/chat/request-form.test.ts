import { expect, test, vi } from "vitest";
import { formOf, parseArguments } from "./request-form.ts";

// The console reads the browser's language as it loads, and Node 20 has no `navigator`.
vi.hoisted(() => vi.stubGlobal("navigator", { language: "en" }));

const typed = '{"order": 12345678901234567891, "boxes": 2}';
const exact = { order: "12345678901234567891", boxes: 2 };

test.each(["external", "uncertain"])("the result of an %s request keeps every digit of a long id", (kind) => {
  const [[, answer]] = formOf(kind, typed).choices;
  expect(answer).toEqual({ result: exact });
});

test("arguments that an approver edits keep every digit of a long id", () => {
  expect(parseArguments(typed)).toEqual(exact);
});

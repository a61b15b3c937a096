import { expect, test } from "vitest";
import { toToolSchema } from "./usable.ts";

const text = { type: "string" };
const object = (properties, required) => ({ type: "object", properties, ...(required && { required }) });

test.each([
  ["no schema", undefined, object({})],
  ["no properties", { type: "object", $schema: "x" }, object({})],
  [
    "a root anyOf",
    { anyOf: [object({ id: text, a: text }, ["id", "a"]), object({ id: { type: "number" } }, ["id"])] },
    object({ id: { anyOf: [text, { type: "number" }] }, a: text }, ["id"]),
  ],
  ["a root allOf", { allOf: [object({ a: text }, ["a"]), object({ b: text })] }, object({ a: text, b: text }, ["a"])],
  [
    "a root $ref",
    { $ref: "#/$defs/A", $defs: { A: object({ a: text }) } },
    { ...object({ a: text }), $defs: { A: object({ a: text }) } },
  ],
  ["a $ref to itself", { $ref: "#" }, object({})],
  ["a $ref to nothing", object({ a: { $ref: "#/$defs/Gone" } }), object({ a: {} })],
  ["Python's pattern", object({ pattern: { ...text, pattern: "(?P<x>a)" } }), object({ pattern: text })],
  ["nullable", object({ a: { ...text, nullable: true } }), object({ a: { type: ["string", "null"] } })],
  ["a boolean bound", object({ a: { minimum: 0, exclusiveMinimum: true } }), object({ a: { exclusiveMinimum: 0 } })],
  ["an array with no items", object({ a: { type: "array" } }), object({ a: { type: "array", items: {} } })],
])("%s becomes a plain object schema", (_, given, wanted) => expect(toToolSchema(given)).toEqual(wanted));

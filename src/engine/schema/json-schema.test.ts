import { expect, test } from "vitest";
import { validate } from "./validate.ts";

test.each([
  [{ type: "string", nullable: true }, null, 1],
  [{ type: "string", enum: ["a"], nullable: true }, null, "b"],
  [{ allOf: [{ type: "string" }], nullable: true }, null, 1],
  [{ type: "string", nullable: false }, "a", null],
  [{ type: "number", minimum: 0, exclusiveMinimum: true }, 0.5, 0],
  [{ type: "number", maximum: 9, exclusiveMaximum: false }, 9, 10],
  [{ const: { nullable: true } }, { nullable: true }, {}],
])("OpenAPI's %j takes %j and refuses %j", async (field, good, bad) => {
  const fits = async (a) => (await validate({ type: "object", properties: { a: field } }, { a })).ok;
  expect([await fits(good), await fits(bad)]).toEqual([true, false]);
});

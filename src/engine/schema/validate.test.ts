import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { call, react, said, tool } from "../../../test/agents.ts";

const text = { type: "string" };
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const union = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("sea"), vessel: z.string() }),
  z.object({ kind: z.literal("air"), value: z.number() }),
]);

test.each([
  [{ type: "nope" }, /type must be one of/],
  [object({ a: { type: "int" } }), /properties\.a\.type must be one of/],
  [object({ a: "string" }), /properties\.a must be a JSON Schema/],
  [object({ a: z.string() }), /properties\.a is a library's schema/],
  [object({ a: text }, { required: "a" }), /required must be a list/],
  [object({ a: { pattern: "(" } }), /pattern must be a regular expression/],
  [object({ a: { $ref: "#/$defs/gone" } }), /\$ref must point into/],
  [{ vessel: text }, /bare set of fields/],
  [{ vessel: z.string() }, /bare set of fields/],
])("wrong JSON Schema %# is refused before any model call", async (schema, why) => {
  const model = scriptedModel([]);
  const refusal = (code) => ({ code, message: expect.stringMatching(why) });
  await expect((await react({ model })).call("Go.", { output: schema })).rejects.toMatchObject(
    refusal("invalid_input"),
  );
  await expect(react({ model, tools: [tool("t", () => 1, { input: schema })] })).rejects.toMatchObject(
    refusal("invalid_config"),
  );
  expect(model.requests).toEqual([]);
});

test.each([
  ["no type", { properties: { a: text }, required: ["a"] }, { a: 1 }, { a: "x" }],
  ["a union", union, { kind: "rail" }, { kind: "air", value: 2 }],
  ["loose escapes", object({ a: { pattern: "^[\\w-.\\_]+\\@x\\.cn$" } }), { a: "a@xxcn" }, { a: "a-b@x.cn" }],
  ["fields named like keywords", object({ type: text, pattern: text }), { type: 1 }, { type: "a", pattern: "(" }],
  ["a refinement that throws", z.object({ a: z.string().refine((a) => JSON.parse(a)) }), { a: "{" }, { a: "1" }],
])("an output schema with %s is enforced", async (_, output, wrong, right) => {
  const model = scriptedModel([call("final_answer", wrong), call("final_answer", right)]);
  expect((await (await react({ model })).call("Go.", { output })).output).toEqual(right);
  expect(model.requests[0].tools[0].parameters.type).toBe("object");
});

test("a tool's union is shown as one object, which providers insist on, and still enforced", async () => {
  const model = scriptedModel([call("ship", { kind: "sea" }), call("ship", { kind: "sea", vessel: "A" }), "ok"]);
  await (await react({ model, tools: [tool("ship", () => "shipped", { input: union })] })).call("Go.");
  const { properties, ...root } = model.requests[0].tools[0].parameters;
  expect([Object.keys(properties), root]).toEqual([
    ["kind", "vessel", "value"],
    { type: "object", required: ["kind"] },
  ]);
  expect(said(model.requests[2], "tool")).toEqual([expect.stringMatching(/not run.*vessel/), "shipped"]);
});

import { type } from "arktype";
import { scriptedModel } from "belay-harness/testing";
import * as v from "valibot";
import { expect, test } from "vitest";
import { z } from "zod";
import { ana, byHistory, call, calls, harness, react, said, sqliteFile, tool } from "../../../test/agents.ts";

const ID = "1873402291550617657";
const object = (properties, required: string[] = []) => ({ type: "object", properties, required });

async function tryCall(input, args, { options = {}, ...rest } = {}) {
  const ran = [];
  const model = scriptedModel([call("t", args), "ok"]);
  const agent = await react({ model, tools: [tool("t", (given) => ran.push(given), { input, ...rest })], ...options });
  await agent.call("Go.");
  return { ran, result: said(model.requests[1], "tool")[0], kinds: agent.corrections().map(({ kind }) => kind) };
}

test.each([
  ["zod", z.object({ n: z.int(), legs: z.array(z.object({ cold: z.boolean(), note: z.string().optional() })) })],
  [
    "valibot",
    v.object({ n: v.number(), legs: v.array(v.object({ cold: v.boolean(), note: v.optional(v.string()) })) }),
  ],
  ["arktype", type({ n: "number", legs: type({ cold: "boolean", "note?": "string" }).array() })],
  [
    "plain",
    {
      ...object({ n: { type: "integer" }, legs: { type: "array", items: { $ref: "#/$defs/leg" } } }),
      $defs: { leg: { allOf: [object({ cold: { type: "boolean" } }), object({ note: { type: "string" } })] } },
    },
  ],
])("text and null are read as a %s schema means", async (_, input) => {
  const { ran, kinds } = await tryCall(input, { n: "3", legs: '[{"cold":"false","note":null}]' });
  expect([ran, kinds]).toEqual([[{ n: 3, legs: [{ cold: false }] }], ["coerced_argument"]]);
});

const tagged = z.discriminatedUnion("by", [
  z.object({ by: z.literal("name"), key: z.string() }),
  z.object({ by: z.literal("id"), key: z.number() }),
]);

test.each([
  [z.union([z.string(), z.number()]), "3", "3"],
  [z.string().nullish(), null, null],
  [z.preprocess((text) => JSON.parse(text), z.array(z.number())), "[1]", [1]],
  [z.union([z.literal("auto"), z.number()]), "3", 3],
  [tagged, { by: "id", key: "3" }, { by: "id", key: 3 }],
  [tagged, { by: "name", key: "3" }, { by: "name", key: "3" }],
])("value %# has one reading", async (x, given, expected) => {
  expect((await tryCall(z.object({ x }), { x: given })).ran).toEqual([{ x: expected }]);
});

test.each([
  [z.number(), ""],
  [z.number(), "007"],
  [z.number(), "1,500"],
  [z.number(), null],
  [z.int(), "3.5"],
  [z.boolean(), "1"],
  [z.array(z.string()), "a"],
  [z.record(z.string(), z.string()), { a: null }],
])("value %# would need a guess, and is refused", async (x, given) => {
  expect(await tryCall(z.object({ x }), { x: given })).toMatchObject({
    ran: [],
    result: expect.stringMatching(/was not run/),
  });
});

test("middleware and approvals see the coerced arguments", async () => {
  const seen = [];
  const onActing = (passed, _, next) => seen.push(passed.args) && next(passed);
  const tools = [tool("pay", () => 1, { input: z.object({ usd: z.number() }), approval: true })];
  const agent = await react({ model: scriptedModel([call("pay", { usd: "80" })]), tools, middleware: [{ onActing }] });
  expect([(await agent.call("Go.")).pending[0].args, seen[0]]).toEqual([{ usd: 80 }, { usd: 80 }]);
});

test.each([
  [z.string(), ID, [{ x: ID }]],
  [z.union([z.number(), z.string()]), `-${ID}.0`, [{ x: `-${ID}` }]],
  [z.array(z.string()), `"[${ID}]"`, [{ x: [ID] }]],
  [z.string(), `"\\" : ${ID}"`, [{ x: `" : ${ID}` }]],
  [z.number(), "9007199254740991", [{ x: 9007199254740991 }]],
  [z.number(), ID, []],
  [z.coerce.number(), `"${ID}"`, []],
  [z.int(), "1.873402291550617657e18", []],
])("long integer %# is exact or refused", async (x, json, expected) => {
  const { ran, result } = await tryCall(z.object({ x }), `{"x":${json}}`);
  expect([ran, result.includes("x: an integer beyond")]).toEqual([expected, !expected.length]);
});

test("a deferred tool's arguments are read by its own schema", async () => {
  const ran = [];
  const input = z.object({ id: z.string(), n: z.number() });
  const model = scriptedModel([call("use_tool", { name: "t", args: `{"id":${ID},"n":"2"}` }), "ok"]);
  await (await harness({ model, tools: [tool("t", (args) => ran.push(args), { input, deferred: true })] })).call("Go.");
  expect(ran).toEqual([{ id: ID, n: 2 }]);
});

test.each([call("final_answer", `{"id":${ID},"n":"2"}`), `{"id":${ID},"n":"2"}`])(
  "structured output %# is read as its schema means",
  async (reply) => {
    const agent = await react({ model: scriptedModel([reply]) });
    const { output } = await agent.call("Go.", { output: z.object({ id: z.string(), n: z.number() }) });
    expect(output).toEqual({ id: ID, n: 2 });
  },
);

test.each([
  [`{"a":"${"word ".repeat(99)}Kiel\nRiga"}`, /Kiel<<HERE>>\nRiga/],
  [`{"a":"${"word ".repeat(99)}","b":`, /"b":<<HERE>>/],
  [`{"a":"${"word ".repeat(99)}","b":Kiel}`, /"b":(<<HERE>>)?Kiel/],
])("the model is told where JSON %# breaks", async (json, where) => {
  const { ran, result, kinds } = await tryCall({ type: "object" }, json);
  expect([ran, result, kinds]).toEqual([[], expect.stringMatching(where), ["unreadable_arguments"]]);
});

test("only a strict tool refuses an argument that it lacks", async () => {
  const input = object({ to: object({ port: { type: "string" } }) });
  const args = { to: { port: "Kiel", gate: 2 } };
  expect((await tryCall(input, args)).ran).toEqual([args]);
  expect(await tryCall(input, args, { strict: true })).toEqual({
    ran: [],
    result: expect.stringMatching(/no argument named to\.gate\nIts schema: /),
    kinds: ["unknown_argument"],
  });
});

test("a middleware may add and rename the arguments of a strict tool", async () => {
  const onActing = (passed, _, next) => next({ ...passed, args: { path: passed.args.file, tenant: 1 } });
  const options = { middleware: [{ onActing }] };
  const { ran } = await tryCall(object({ path: { type: "string" } }), { file: "a" }, { strict: true, options });
  expect(ran).toEqual([{ path: "a", tenant: 1 }]);
});

test("a repeated write runs once, also in another process, and may be asked for again", async () => {
  const ran = [];
  const pay = (usd) => call("pay", { usd });
  const model = scriptedModel(byHistory([calls(pay(1), pay("1"), call("gate"), pay(1), pay(2)), pay(1), "ok"]));
  const tools = [tool("pay", ({ usd }) => ran.push(usd), { input: z.object({ usd: z.number() }) }), tool("gate")];
  const options = { model, tools, store: sqliteFile() };
  const first = await react(options);
  const { pending } = await first.call("Go.", ana);
  await first.close();
  await (await react(options)).call([], { ...ana, answers: { [pending[0].id]: { result: "open" } } });
  expect(ran).toEqual([1, 2, 1]);
  expect(said(model.requests[1], "tool").filter((text) => text.includes("ask again"))).toHaveLength(2);
});

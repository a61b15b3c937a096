import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { expect, test } from "vitest";
import { ana, callOf, plugged, tool } from "../../../test/plugged.ts";
import { memory } from "../memory/index.ts";
import { deferred } from "./index.ts";
import { listNames } from "./names.ts";

const port = { type: "object", properties: { port: { type: "string", description: "UN/LOCODE" } } };
const hidden = (name, description = `The ${name} tool.`) =>
  tool(name, (args) => `${name} ${JSON.stringify(args)}`, { description, deferred: true, input: port });
const tools = [
  tool("look", () => "seen"),
  hidden("port__tides", "High and low water."),
  hidden("port__berths", "查询空闲泊位"),
  hidden("cancelBooking", "Call off a reservation."),
];
const open = (settings = {}, options = {}) => plugged([deferred(settings)], { tools, ...options });

async function offered(world) {
  await world.agent.call("Hi.", ana);
  return world.last().tools.map(({ name }) => name);
}
const cost = (specs) => specs.reduce((sum, spec) => sum + countTokens(JSON.stringify(spec)), 0);

test.each([
  [{}, ["look", "find_tools", "use_tool"]],
  [{ pin: ["port__*"], defer: ["*"] }, ["port__tides", "port__berths", "find_tools", "use_tool"]],
  [{ pin: ["*"] }, tools.map(({ name }) => name)],
])("with %j the model is offered %j", async (settings, names) => {
  expect((await offered(await open(settings))).sort()).toEqual(names.toSorted());
});

test.each(["find_tools", "use_tool"])("nothing is hidden when %s is filtered out", async (door) => {
  const filter = { name: "filter", prepare: () => ({ filterTools: (name) => name !== door }) };
  expect(await offered(await plugged([filter, deferred()], { tools }))).toHaveLength(tools.length);
});

test("the schema of a structured answer is never deferred", async () => {
  const { agent, queue, last } = await open({ defer: ["*"] });
  queue.push(callOf("final_answer", { port: "CNSHA" }));
  await agent.call("Go.", { ...ana, output: port });
  expect(last().tools.map(({ name }) => name)).toContain("final_answer");
});

test.each([
  ["port__berths", "port__berths"],
  ["tides", "port__tides"],
  ["when is high water", "port__tides"],
  ["cancel my bookings", "cancelBooking"],
  ["有没有泊位", "port__berths"],
])("find_tools(%s) gives the schema of %s first", async (query, name) => {
  const { text } = await (await open()).use("find_tools", { query });
  expect(JSON.parse(text.split("\n")[0])).toMatchObject({ name, parameters: { type: "object" } });
});

test("a query that matches nothing lists the tools", async () => {
  expect((await (await open()).use("find_tools", { query: "取消" })).text).toContain("cancelBooking: Call off");
});

test.each([
  [{ name: "port__tides", args: { port: "A" } }, 'port__tides {"port":"A"}'],
  [{ name: "port__tides", args: '{"port":"A"}' }, 'port__tides {"port":"A"}'],
  [{ name: "port__tides", port: "A" }, 'port__tides {"port":"A"}'],
  [{ name: "tides" }, "port__tides {}"],
  [{ name: "look", args: null }, "seen"],
])("use_tool(%j) runs the tool", async (args, text) => {
  expect(await (await open()).use("use_tool", args)).toMatchObject({ text, isError: false });
});

test.each([
  {},
  { name: "gone" },
  { name: "use_tool" },
  { name: "look", args: "{oops" },
  { name: "tides", args: { port: 1 } },
])("use_tool(%j) is an error that the model reads", async (args) => {
  expect((await (await open()).use("use_tool", args)).isError).toBe(true);
});

test("rules judge the real tool, and a write is no read for coming through use_tool", async () => {
  const denied = await open({}, { permissions: { deny: ["port__*"] } });
  expect((await denied.use("use_tool", { name: "tides" })).isError).toBe(true);
  const exploring = await open({}, { permissions: { mode: "explore" } });
  expect((await exploring.use("use_tool", { name: "cancelBooking" })).isError).toBe(true);
});

test("finding and using a tool leaves the request's tools as they were", async () => {
  const { use, model } = await open();
  await use("find_tools", { query: "tides" });
  await use("port__tides");
  expect(new Set(model.requests.map((request) => JSON.stringify(request.tools))).size).toBe(1);
});

test("memory_save costs at most 55 tokens, and the two doors with 14 names 170", async () => {
  const names = "web_fetch web_search propose_skill load_skill agent_send agent_list task_output task_list task_cancel";
  const world = await plugged([memory(), deferred()], { tools: names.split(" ").map((name) => hidden(name)) });
  expect(await offered(world)).toEqual(["memory_save", "find_tools", "use_tool"]);
  expect(cost(world.last().tools.slice(0, 1))).toBeLessThanOrEqual(55);
  expect(cost(world.last().tools.slice(1))).toBeLessThanOrEqual(170);
});

test.each([
  [1, 60, (n) => `berth_${n}`],
  [1, 60, (n) => `create_pull_request_review_comment_${n.toString(36)}`],
  [200, 10, (n) => `tool_${n}`],
])("%i servers of %i tools are listed in at most 400 tokens, in any order", (servers, each, nameOf) => {
  const names = Array.from({ length: servers * each }, (_, n) => `server${n % servers}__${nameOf(n)}`);
  expect(countTokens(listNames(names))).toBeLessThanOrEqual(400);
  expect(listNames(names.toReversed())).toBe(listNames(names));
});

test("a large server does not crowd out a small one", () => {
  const large = Array.from({ length: 1500 }, (_, n) => `a__tool_${n}`);
  expect(listNames([...large, "z__only", "web_fetch"])).toMatch(/^web_fetch; a__\{.*, \d+ more\}; z__\{only\}$/);
});

test("a tool that is made for one user is erased with her, and common tools are not embedded for each user", async () => {
  const embedded = [];
  async function embedding(texts) {
    embedded.push(...texts);
    return texts.map((text) => (/yacht|boat/.test(text) ? [1, 0] : [0, 1]));
  }
  let indexes;
  const personal = {
    name: "personal",
    start(host) {
      indexes = host.indexes;
    },
    prepare: ({ userId }) => ({ tools: userId === "ana" ? [hidden("moor", "Moors the yacht Imelda.")] : [] }),
  };
  const { agent, use } = await plugged([personal, deferred()], { tools, embedding });
  const find = async (userId) => (await use("find_tools", { query: "boat" }, { userId })).text;
  async function kept() {
    const hits = await indexes.search("Imelda", [{ name: "tools" }, { name: "tools", userId: "ana" }]);
    return hits.filter(({ text }) => text.includes("Imelda")).length;
  }
  await find("bo");
  expect(await find("ana")).toMatch(/^\{"name":"moor"/);
  expect(await kept()).toBe(1);
  await agent.eraseUser("ana");
  expect(await kept()).toBe(0);

  embedded.length = 0;
  await find("cy");
  expect(embedded).toEqual(["boat"]);
});

test("turns with the same tools share one index of them, and a list that changes in place is noticed", async () => {
  const list = [hidden("yard__gate")];
  const seen = [];
  const yard = { name: "yard", prepare: () => ({ tools: list }) };
  const observer = { name: "observer", arrangeTools: (toolset) => void seen.push(toolset.tools.at(-1)) };
  const world = await plugged([yard, deferred(), observer], { tools });
  await offered(world);
  await offered(world);
  expect(seen[1]).toBe(seen[0]);
  list[0] = hidden("yard__crane");
  await offered(world);
  expect(world.last().tools.find(({ name }) => name === "find_tools").description).toContain("yard__{crane}");
});

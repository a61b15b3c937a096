import { join } from "node:path";
import { assertReplay, scriptedModel } from "belay-harness/testing";
import { expect, test, vi } from "vitest";
import { ana, byHistory, call, collect, harness, said, sqliteFile, tool } from "../../../test/agents.ts";
import { folder } from "../../../test/folder.ts";

const modelThatRuns = (code) => scriptedModel(byHistory([call("run_code", { code }), "Done."]));
const resultIn = (model) => said(model.requests.at(-1), "tool").at(-1);

async function run(code, options = {}) {
  const model = modelThatRuns(code);
  await (await harness({ model, codeMode: true, ...options })).call("Go.", ana);
  return resultIn(model);
}

test("code mode is off by default", async () => {
  expect(await run("return 1", { codeMode: undefined })).toMatch(/no tool named run_code/);
});

test("the model sees what a script returns, and none of its calls", async () => {
  const model = modelThatRuns(`
    const pages = await Promise.all([1, 2, 3].map((n) => tools.get_page({ n })));
    return pages.reduce((sum, { teu }) => sum + teu, 0);`);
  const page = tool("get-page", ({ n }) => ({ teu: n, ship: "nightingale" }), { effect: "read", deferred: true });
  const options = { model, codeMode: true, tools: [page], workspace: folder() };
  const agent = await harness(options);
  await agent.call("Go.", ana);
  expect(resultIn(model)).toBe("6");
  expect(JSON.stringify(model.requests)).not.toContain("nightingale");
  await assertReplay(await collect(agent.session(ana).export()), options);
});

test("a script calls an MCP tool, with or without its server's prefix", async () => {
  const port = { command: process.execPath, args: [join(import.meta.dirname, "../mcp/port.fixture.mjs"), "stdio"] };
  const workspace = folder({ "tools.json": JSON.stringify({ mcpServers: { port } }) });
  const agent = await harness({ model: scriptedModel([]), codeMode: true, workspace, permissions: { mode: "bypass" } });
  const session = agent.session(ana);
  const code = "return [await tools.port__about(), await tools.about()]";
  const runScript = async () => (await session.wait((await session.run("run_code", { code })).turnId)).output;
  // The server may still be starting.
  const answers = JSON.parse(await vi.waitFor(runScript, { timeout: 20_000 }));
  expect(answers.map((answer) => /pid/.test(JSON.stringify(answer)))).toEqual([true, true]);
});

test("each call is judged by itself, so explore mode lets a script read and not write", async () => {
  const tools = [tool("look", () => "seen", { effect: "read" }), tool("book", () => "booked")];
  const code = "return [await tools.look(), await tools.book().catch((error) => error.message)]";
  expect(await run(code, { tools, permissions: { mode: "explore" } })).toMatch(/seen.*book was denied/);
});

test("a script that fails tells the model its line, its log and its writes", async () => {
  const code = "await tools.book({ ref: 'B1' });\nconsole.log('one booked');\nawait tools.boook({ ref: 'B2' });";
  const result = await run(code, { tools: [tool("book", () => "booked")] });
  expect(result).toMatch(/Did you mean book\? \(line 3\)\nIt had logged:\none booked.*book/s);
});

test("a script cannot call run_code", async () => {
  expect(await run("return tools.run_code({ code: '' })")).toMatch(/cannot call run_code/);
});

test("after an approval in another process, branches keep their own results, clock and random numbers", async () => {
  const booked = [];
  let finishSlow;
  const tools = [
    tool("slow", () => new Promise((resolve) => (finishSlow = resolve)), { effect: "read" }),
    tool("fast", () => "fast", { effect: "read" }),
    tool("book", (args) => {
      booked.push(args);
      finishSlow("slow");
      return args.by;
    }),
    tool("pay", () => "paid", { approval: true }),
  ];
  const model = modelThatRuns(`
    const mark = [Math.random(), Date.now()];
    const slow = async () => tools.book({ by: await tools.slow(), mark });
    const fast = async () => tools.book({ by: await tools.fast().then(() => tools.fast()), mark });
    const by = await Promise.all([slow(), fast()]);
    return { by, mark, paid: await tools.pay({ usd: 5 }).catch(() => "caught") };`);
  const options = { model, tools, codeMode: true, store: sqliteFile(), workspace: folder() };
  const before = await harness(options);
  const { pending, turnId } = await before.call("Go.", ana);
  expect(pending).toMatchObject([{ kind: "approval", tool: "pay", args: { usd: 5 } }]);
  await before.close();

  const session = (await harness(options)).session(ana);
  await session.respond(pending[0].id, { decision: "approve" });
  await session.wait(turnId);
  expect(booked.map(({ by }) => by)).toEqual(["fast", "slow"]);
  expect(JSON.parse(resultIn(model))).toEqual({ by: ["slow", "fast"], mark: booked[0].mark, paid: "paid" });
});

test("a branch goes on while another waits for approval", async () => {
  const booked = [];
  const tools = [tool("pay", () => "paid", { approval: true }), tool("book", ({ n }) => booked.push(n))];
  const code = "await Promise.all([tools.pay(), tools.book({ n: 1 }).then(() => tools.book({ n: 2 }))])";
  const agent = await harness({ model: modelThatRuns(code), tools, codeMode: true });
  expect([(await agent.call("Go.", ana)).status, booked]).toEqual(["suspended", [1, 2]]);
});

import { expect, onTestFinished, test } from "vitest";
import { ana, collect, joined, ofType, react, tool } from "../../../test/agents.ts";
import { deltaFrame, frame, mockProvider } from "../../../test/mock-provider.ts";
import { createServer } from "../../server/index.ts";
import { scriptedModel } from "../../testing/index.ts";

const usage = frame({ choices: [], usage: { prompt_tokens: 100, completion_tokens: 10 } });
const paid = (delta, finish = "stop") => ({ raw: [deltaFrame(delta, finish), usage] });
const LOOP = "I will now look. ".repeat(2000);

async function agentOn(script, settings = {}, options = {}) {
  const mock = await mockProvider(script, settings);
  const logged = { warn: [] as string[], info: [] as string[] };
  const keep = (level) => (_fields, message) => logged[level].push(message);
  const logger = { debug() {}, error() {}, info: keep("info"), warn: keep("warn") };
  const tools = [tool("look", () => "At sea.")];
  const agent = await react({ model: mock.model, tools, logger, retry: { attempts: 2, baseDelayMs: 0 }, ...options });
  return { agent, mock, logged };
}

test.each([
  ["nothing", { content: "\n\n" }],
  ["reasoning alone", { reasoning_content: "Nightingale." }],
  ["a broken call", { content: '<tool_call>{"name":"look", Nightingale}</tool_call>' }],
])("%s is asked for again, is paid for, and leaves nothing behind", async (_name, delta) => {
  const { agent } = await agentOn([paid(delta), paid({ content: "Friday." })]);
  const events = await collect(agent.streamEvents("When?", ana));
  expect(ofType(events, "agent_result")[0].reply).toMatchObject({ text: "Friday.", usage: { inputTokens: 200 } });
  expect([joined(events, "text_delta"), ofType(events, "model_retry").length]).toEqual(["Friday.", 1]);
  expect(JSON.stringify(await collect(agent.session(ana).export()))).not.toContain("Nightingale");
});

test("a second silence completes the turn, with a warning that names a setting", async () => {
  const { agent, mock, logged } = await agentOn(() => paid({ reasoning_content: "Hm." }));
  expect(await agent.call("When?")).toMatchObject({ stopReason: "stop", text: "", usage: { inputTokens: 200 } });
  expect(mock.requests).toHaveLength(2);
  expect(logged.warn.at(-1)).toMatch(/reasoning but no answer.*reasoning setting/);
});

test.each(["length", "content_filter"])("a silence that ends with %s is taken as it comes", async (finish) => {
  const { agent, mock } = await agentOn(() => paid({}, finish));
  await agent.call("When?");
  expect(mock.requests).toHaveLength(1);
});

test("a scripted model may be silent, or repeat itself", async () => {
  const agent = await react({ model: scriptedModel(["", LOOP]) });
  expect([(await agent.call("One.")).text, (await agent.call("Two.")).text]).toEqual(["", LOOP]);
});

test.each(["content", "reasoning_content"])(
  "a loop in %s fails the attempt, and its call is not run",
  async (field) => {
    const tool_calls = [{ index: 0, id: "x", function: { name: "look", arguments: "{}" } }];
    const { agent } = await agentOn(() => ({
      raw: [deltaFrame({ tool_calls }), deltaFrame({ [field]: LOOP }, "stop")],
    }));
    await expect(agent.call("When?", ana)).rejects.toThrow(/2 times: it repeated one passage.*temperature/);
    expect(await agent.session(ana).transcript()).toHaveLength(1);
    expect((await agent.session(ana).status()).usage.outputTokens).toBeGreaterThan(5000);
    expect((await agent.session(ana).status()).usage.inputTokens).toBeGreaterThan(0);
  },
);

test("a call as text runs, and goes back to the model as a call", async () => {
  const { agent, mock } = await agentOn(['<tool_call>{"name":"look","arguments":{}}</tool_call>', "At sea."]);
  await agent.call("Where?");
  const [asked, answered] = mock.requests[1].messages.slice(-2);
  expect([asked.tool_calls[0].function.name, answered.content]).toEqual(["look", "At sea."]);
  expect(JSON.stringify(mock.requests[1])).not.toContain("<tool_call>");
});

test("a lone </think> is warned of once, and startsThinking keeps it out of the stream", async () => {
  const script = () => "Our floor is 1,400.\n</think>\n\nIt is 1,900.";
  const { agent, logged } = await agentOn(script);
  expect([(await agent.call("Rate?")).text, (await agent.call("Rate?")).text]).toEqual([
    "It is 1,900.",
    "It is 1,900.",
  ]);
  expect(logged.warn).toEqual([expect.stringContaining("startsThinking")]);

  const set = await agentOn(script, { startsThinking: true });
  const events = await collect(set.agent.streamEvents("Rate?"));
  expect([joined(events, "text_delta"), set.logged.warn]).toEqual(["It is 1,900.", []]);
});

test("the corrections of the engine, a wire and a job are counted in /metrics", async () => {
  let host;
  const plugin = {
    name: "checker",
    start(given) {
      host = given;
    },
    jobs: { check: async () => host.reportCorrection({ kind: "lazy_merge", message: "It was refused." }) },
  };
  const { agent, mock } = await agentOn([paid({}), "</think>Yes."], {}, { plugins: [plugin] });
  await agent.call("Well?");
  await host.schedule({ name: "check", key: "k", delayMs: 60_000 });
  await agent.maintain();
  const server = await createServer({ agents: [agent] });
  onTestFinished(() => server.close());
  const { url } = await server.listen({ port: 0, host: "127.0.0.1" });
  const lines = (await (await fetch(`${url}/metrics`)).text()).split("\n");
  expect(lines.filter((line) => line.startsWith("belay_model_corrections_total"))).toEqual(
    ["empty_reply", "lone_think_tag", "lazy_merge"].map(
      (kind) => `belay_model_corrections_total{agent="agent",model="${mock.model.model}",kind="${kind}"} 1`,
    ),
  );
});

test("a discarded reply is not counted in the size of the context", async () => {
  const sizes: number[] = [];
  const plugins = [{ name: "meter", beforeStep: ({ tokens }) => void sizes.push(tokens) }];
  const { agent } = await agentOn([paid({}), paid({ content: "Friday." }), "Monday."], {}, { plugins });
  await agent.call("When?", ana);
  await agent.call("And back?", ana);
  expect(sizes[1]).toBeLessThan(200);
});

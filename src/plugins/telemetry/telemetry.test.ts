import { SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { expect, onTestFinished, test, vi } from "vitest";
import { ModelError } from "../../core/model.ts";
import { createReActAgent } from "../../index.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";
import { telemetry } from "./index.ts";
import { registerSdk } from "./sdk.fixture.ts";

const loads = vi.hoisted(() => ({ count: 0 }));
vi.mock("./tracing.ts", (original) => {
  loads.count++;
  return original();
});

const tool = (name, run, rest?) => ({ name, description: name, input: { type: "object" }, run, ...rest });
const usage = { inputTokens: 100, outputTokens: 10, cachedTokens: 40 };
const call = (name) => ({ calls: [{ name, args: { word: "private" } }], usage });

async function open(script, tools = []) {
  const model = scriptedModel(script, { id: "mistral:small" });
  const agent = await createReActAgent({
    name: "support",
    model,
    tools,
    plugins: [telemetry()],
    retry: { baseDelayMs: 1 },
  });
  onTestFinished(() => agent.close({ drainMs: 0 }));
  return agent;
}

test("with no SDK nothing is loaded or stored; one registered later is used", async () => {
  const agent = await open(() => "ok");
  const { sessionId } = await agent.call("Go.");
  expect([loads.count, (await agent.session({ sessionId }).state()).values]).toEqual([0, {}]);
  const { paths } = registerSdk();
  await agent.call("Go.");
  expect([loads.count, paths()]).toEqual([1, ["invoke_agent support", "invoke_agent support > chat small"]]);
});

test("a turn's spans nest under the caller's, and a tool's own under the tool, with no text", async () => {
  const { paths, named, spans } = registerSdk();
  const tracer = trace.getTracer("app");
  const look = tool("look", () => {
    tracer.startSpan("query").end();
    return "private";
  });
  const agent = await open([new ModelError("transient", "busy"), call("look"), { text: "private", usage }], [look]);
  await tracer.startActiveSpan("request", (span) =>
    agent.call("private", { sessionId: "s1" }).finally(() => span.end()),
  );

  const turn = "request > invoke_agent support";
  const inside = ["chat small", "chat small", "execute_tool look", "execute_tool look > query"];
  expect(paths()).toEqual(["request", turn, ...inside.map((rest) => `${turn} > ${rest}`)]);
  expect(named("chat small")[0]).toMatchObject({
    kind: SpanKind.CLIENT,
    events: [{ name: "retry" }],
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "mistral_ai",
      "gen_ai.request.model": "small",
      "gen_ai.conversation.id": "s1",
      "gen_ai.response.finish_reasons": ["tool_calls"],
      "gen_ai.usage.input_tokens": 100,
      "gen_ai.usage.cache_read.input_tokens": 40,
    },
  });
  expect(named("invoke_agent support")[0].attributes["gen_ai.usage.output_tokens"]).toBe(20);
  expect(JSON.stringify(spans().map(({ attributes, events }) => [attributes, events]))).not.toContain("private");
});

test("failures are marked by their type", async () => {
  const { spans } = registerSdk();
  const agent = await open(
    [call("look"), new ModelError("fatal", "refused")],
    [tool("look", () => Promise.reject(new Error("private")))],
  );
  await expect(agent.call("Go.")).rejects.toThrow(/refused/);
  const failed = spans().filter(({ status }) => status.code === SpanStatusCode.ERROR);
  expect(failed.map(({ name, attributes }) => [name, attributes["error.type"]])).toEqual([
    ["execute_tool look", "tool_error"],
    ["chat small", "model_error"],
    ["invoke_agent support", "model_error"],
  ]);
});

test("a turn that waits for approval is one trace with no error, and the next turn is another", async () => {
  const { spans } = registerSdk();
  const traces = () => new Set(spans().map((span) => span.spanContext().traceId)).size;
  const agent = await open([call("pay"), "Paid.", "Welcome."], [tool("pay", () => "paid", { approval: true })]);
  const { sessionId, pending } = await agent.call("Pay.");
  await agent.call([], { sessionId, answers: { [pending[0].id]: { decision: "approve" } } });
  expect([traces(), spans().filter(({ status }) => status.code === SpanStatusCode.ERROR)]).toEqual([1, []]);
  await agent.call("Thanks.", { sessionId });
  expect(traces()).toBe(2);
});

test("a child's turn is under its parent's", async () => {
  const { paths } = registerSdk();
  const spawn = tool("spawn", (_, ctx) =>
    ctx.children.start({ input: "Count.", child: { label: "counter", role: null } }),
  );
  const agent = await open(({ messages }) => (messages.at(-1).content === "Go." ? call("spawn") : "Done."), [spawn]);
  await agent.call("Go.");
  expect(paths()).toContain("invoke_agent support > invoke_agent counter > chat small");
});

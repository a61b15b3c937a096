import { AgentCard, Message, Task } from "@a2a-js/sdk";
import {
  AgentEvent,
  DefaultRequestHandler,
  InMemoryTaskStore,
  JsonRpcTransportHandler,
  ServerCallContext,
} from "@a2a-js/sdk/server";
import { serve as listen } from "@hono/node-server";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { ModelError } from "../../core/model.ts";
import { asTool, createMsgHub } from "../../index.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";
import { all, belay, breaking, call, gate, mount, nextEnd, says, serve, stall, texts, tool } from "../serve.fixture.ts";
import { createA2aAgent } from "./agent.ts";

const reach = ({ url }) =>
  createA2aAgent({ url: `${url}/v1/agents/support/a2a`, headers: { authorization: "Bearer svc" } });

/** Another maker's agent: the SDK's own request handler, which does not stream. */
async function foreign(execute) {
  const ready = gate();
  let card;
  let transport;
  const fetch = async (request) =>
    Response.json(
      request.method === "GET" ? card : await transport.handle(await request.json(), new ServerCallContext()),
    );
  const server = listen({ fetch, port: 0, hostname: "127.0.0.1" }, ready.open);
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(await ready.opened).port}`;
  card = {
    name: "Port Agent",
    capabilities: {},
    supportedInterfaces: [{ url, protocolBinding: "JSONRPC", protocolVersion: "1.0" }],
  };
  const executor = { execute: async (context, bus) => void [bus.publish(execute(context)), bus.finished()] };
  transport = new JsonRpcTransportHandler(
    new DefaultRequestHandler(AgentCard.fromJSON(card), new InMemoryTaskStore(), executor),
  );
  return createA2aAgent({ url });
}

const agentSays = (text) => ({ messageId: crypto.randomUUID(), role: "ROLE_AGENT", parts: [{ text }] });

test("sessions map to contexts per user, across restarts, and what was observed goes with the next message", async () => {
  const world = await serve("ReAct", [says("a"), "b", "c"]);
  const ana = { userId: "ana", sessionId: "s1" };
  const agent = await reach(world);
  expect(await agent.call("A", ana)).toMatchObject({
    status: "completed",
    text: "a",
    sessionId: "s1",
    usage: { inputTokens: 100 },
  });
  const restarted = await reach(world);
  await restarted.observe([{ role: "user", name: "bo", content: "Hello." }], ana);
  await restarted.call([], ana);
  await restarted.call("C", { ...ana, userId: "cy" });
  expect(world.model.requests.map(({ messages }) => texts(messages))).toEqual([["A"], ["A", "a", "bo: Hello."], ["C"]]);
  expect([agent.name, (await world.agent.sessions({ userId: "svc" })).length]).toEqual(["support", 2]);
});

test("text streams, and a remote retry is a retry", async () => {
  const seen = gate();
  const agent = await reach(await serve("ReAct", breaking("It sa", "transient", ["It sails."]).after(seen.opened)));
  const events = [];
  for await (const event of agent.streamEvents("When?")) if (events.push(event) && event.delta) seen.open();
  expect(events.map(({ type, delta }) => delta ?? type).join(" ")).toBe(
    "agent_start text_start It sa model_retry text_start It sails. text_end agent_result agent_end",
  );
  expect(events.at(-2).reply.text).toBe("It sails.");
});

test("a remote approval suspends the call, and answers continue it", async () => {
  const pay = vi.fn(() => "paid");
  const agent = await reach(
    await serve("ReAct", [call("pay"), "Paid."], { tools: [tool("pay", pay, { approval: true })] }),
  );
  const { pending, sessionId, turnId } = await agent.call("Pay.");
  expect(pending).toMatchObject([{ kind: "approval", tool: "pay" }]);
  await expect(agent.call([], { sessionId, answers: { other: { result: 1 } } })).rejects.toMatchObject({
    code: "not_found",
  });
  expect(await agent.call([], { sessionId, answers: { [pending[0].id]: { decision: "approve" } } })).toMatchObject({
    text: "Paid.",
    turnId,
  });
  expect(pay).toHaveBeenCalledOnce();
});

test("an abort rejects with its reason and cancels the remote task", async () => {
  const { asked, entry } = stall();
  const world = await serve("ReAct", [entry]);
  const [ended, leaving] = [nextEnd(world.agent), new AbortController()];
  const answer = (await reach(world)).call("Go.", { signal: leaving.signal });
  await asked;
  leaving.abort(new Error("enough"));
  await expect(answer).rejects.toThrow("enough");
  expect(await ended).toBe("interrupted");
});

test("a remote failure rejects a call, ends a stream, and leaves the session usable", async () => {
  const failure = new ModelError("fatal", "no key");
  const agent = await reach(await serve("ReAct", [failure, failure, "ok"]));
  await expect(agent.call("A", { sessionId: "s" })).rejects.toMatchObject({
    code: "model_error",
    message: expect.stringContaining("no key"),
  });
  expect((await all(agent.streamEvents("B", { sessionId: "s" }))).at(-1)).toMatchObject({
    type: "agent_end",
    status: "failed",
  });
  expect((await agent.call("C", { sessionId: "s" })).text).toBe("ok");
  await agent.close();
  await expect(agent.call("D")).rejects.toMatchObject({ code: "closed" });
});

test("output is asked for and checked", async () => {
  const agent = await reach(await serve("ReAct", ['```json\n{"day":5}\n```', '{"day":"x"}']));
  const output = z.object({ day: z.number() });
  expect((await agent.call("When?", { output })).output).toEqual({ day: 5 });
  await expect(agent.call("When?", { output: z.toJSONSchema(output) })).rejects.toMatchObject({
    code: "output_invalid",
  });
});

test("a stream that breaks off is finished by asking for the task", async () => {
  const slow = gate();
  const world = await serve("ReAct", [slow.opened]);
  const answer = (await reach(world)).call("Go.");
  await expect.poll(() => world.model.requests.length, { timeout: 60_000 }).toBe(1);
  world.closing.abort();
  slow.open("Friday.");
  expect((await answer).text).toBe("Friday.");
});

test("it is another agent's tool, and a member of a hub", async () => {
  const world = await serve("ReAct", ["Cleared.", "Agreed."]);
  const remote = await reach(world);
  const model = scriptedModel([call("support", { task: "Has it cleared?" }), "It has.", "Sail on Friday."]);
  const planner = await belay({ name: "planner", model, tools: [asTool(remote, { description: "Customs." })] });
  await planner.call("Check.");
  expect(texts(model.requests[1].messages).at(-1)).toContain("Cleared.");
  const hub = createMsgHub([planner, remote], { sessionId: "meeting" });
  await hub.call(planner, "When?");
  expect((await hub.call(remote)).text).toBe("Agreed.");
  expect(texts(world.model.requests[1].messages).join()).toContain("planner: Sail on Friday.");
});

test("it can itself be served", async () => {
  const { post } = await mount([await reach(await serve("ReAct", ["Friday."]))]);
  const response = await post("/v1/chat/completions", {
    model: "support",
    messages: [{ role: "user", content: "When?" }],
  });
  expect((await response.json()).choices[0].message.content).toBe("Friday.");
});

test("another maker's agent answers with a bare message", async () => {
  const agent = await foreign(() => AgentEvent.message(Message.fromJSON(agentSays("Hello."))));
  expect([agent.name, (await agent.call("Hi.")).text]).toEqual(["Port_Agent", "Hello."]);
});

test("another maker's agent asks a question, and gets plain words", async () => {
  const agent = await foreign(({ taskId, contextId, task, userMessage }) => {
    const status = task
      ? { state: "TASK_STATE_COMPLETED", message: agentSays(`To ${userMessage.parts[0].content.value}.`) }
      : { state: "TASK_STATE_INPUT_REQUIRED", message: agentSays("Which port?") };
    return AgentEvent.task(Task.fromJSON({ id: taskId, contextId, status }));
  });
  const { pending, sessionId } = await agent.call("Go.");
  expect(pending).toMatchObject([{ kind: "question", args: { question: "Which port?" } }]);
  expect((await agent.call([], { sessionId, answers: { [pending[0].id]: { result: "Ningbo" } } })).text).toBe(
    "To Ningbo.",
  );
});

test("wrong options and a missing card say what to check, and show no key", async () => {
  await expect(createA2aAgent({ uri: "x" })).rejects.toThrow(/url is required[\s\S]*did you mean url/);
  const { url } = await mount([]);
  for (const options of [{ url: `${url}/v1/agents/x/a2a?key=sk-1` }, { url, headers: { authorization: "sk-1\nx" } }]) {
    const { code, message } = await createA2aAgent(options).catch((error) => error);
    expect([code, message.includes("sk-1")]).toEqual(["invalid_config", false]);
  }
});

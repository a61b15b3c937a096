import { HttpAgent } from "@ag-ui/client";
import { EventSchemas } from "@ag-ui/core/schemas";
import { describe, expect, test, vi } from "vitest";
import { ModelError } from "../../core/model.ts";
import {
  breaking,
  call,
  gate,
  handWritten,
  KINDS,
  mount,
  nextEnd,
  says,
  serve,
  stall,
  texts,
  tool,
} from "../serve.fixture.ts";

const look = tool("look", () => "seen", { effect: "read" });
const locate = { name: "locate", description: "Where the user is.", parameters: { type: "object" } };

function clientOf({ url }, settings = {}, user = "ana") {
  const headers = { authorization: `Bearer ${user}` };
  const client = new HttpAgent({ url: `${url}/v1/agents/support/agui`, threadId: "t1", headers, ...settings });
  async function run(content, parameters = {}, onEvent = () => {}) {
    const events = [];
    if (content) client.addMessage({ id: crypto.randomUUID(), role: "user", content });
    await client.runAgent(parameters, { onEvent: ({ event }) => void onEvent(event, events.push(event)) });
    for (const event of events) EventSchemas.parse(event);
    return events;
  }
  return { client, run, shown: () => client.messages.map(({ content }) => content).filter(Boolean) };
}

const customs = (events, name) =>
  events.filter((event) => event.type === "CUSTOM" && event.name === name).map(({ value }) => value);

describe.each(KINDS)("%s", (kind) => {
  test("reasoning, text, a call and more text are messages of their own, and none is stored twice", async () => {
    const script = [call("look", { at: 1 }, { thinking: "Hm.", text: "Checking." }), says("Friday."), "Welcome."];
    const world = await serve(kind, script, { tools: [look] });
    const { client, run } = clientOf(world);
    expect(customs(await run("When?"), "usage")).toMatchObject([{ inputTokens: 100 }, { outputTokens: 10 }]);
    expect(client.messages).toMatchObject([
      { role: "user" },
      { role: "reasoning", content: "Hm." },
      { content: "Checking.", toolCalls: [{ function: { name: "look", arguments: '{"at":1}' } }] },
      { role: "tool", content: "seen" },
      { role: "assistant", content: "Friday." },
    ]);
    await run("Thanks.");
    expect(texts(await world.session("t1").transcript())).toEqual([
      "When?",
      "Checking.",
      "seen",
      "Friday.",
      "Thanks.",
      "Welcome.",
    ]);
  });

  test("a front-end tool ends the run, and its result continues the turn", async () => {
    const world = await serve(kind, [call("locate"), "In Ningbo."]);
    const { client, run } = clientOf(world);
    const [toolCallId] = (await run("Where?", { tools: [locate] })).at(-1).outcome.pendingToolCallIds;
    client.addMessage({ id: "r", role: "tool", toolCallId, content: "Ningbo" });
    await run(undefined, { tools: [locate] });
    expect(client.messages.map(({ content }) => content ?? "")).toEqual(["Where?", "", "Ningbo", "In Ningbo."]);
    expect(texts(await world.session("t1").transcript())).toEqual(["Where?", "", "Ningbo", "In Ningbo."]);
  });

  test("approvals are interrupts, which resume approves or cancels", async () => {
    const pay = vi.fn(({ usd }) => `paid ${usd}`);
    const toolCalls = [1, 2].map((usd) => ({ name: "pay", args: { usd } }));
    const world = await serve(kind, [{ toolCalls }, "Done."], { tools: [tool("pay", pay, { approval: true })] });
    const { run, shown } = clientOf(world);
    let { outcome } = (await run("Pay.")).at(-1);
    expect(outcome.interrupts[0]).toMatchObject({ reason: "tool_call", metadata: { tool: "pay", args: { usd: 1 } } });
    while (outcome.type === "interrupt") {
      const resume = outcome.interrupts.map(({ id, metadata }) =>
        metadata.args.usd === 1
          ? { interruptId: id, status: "resolved", payload: { approved: true } }
          : { interruptId: id, status: "cancelled" },
      );
      ({ outcome } = (await run(undefined, { resume })).at(-1));
    }
    expect([pay.mock.calls.length, shown()]).toEqual([
      1,
      ["Pay.", "paid 1", expect.stringContaining("cancelled"), "Done."],
    ]);
  });

  test("session values are state, beside the client's own, which cannot set them", async () => {
    const count = tool("count", (_, ctx) => ctx.values.set("count", (ctx.values.get("count") ?? 0) + 1));
    const world = await serve(kind, [call("count"), "One.", call("count"), "Two."], { tools: [count] });
    const { client, run } = clientOf(world, { initialState: { page: "quotes" } });
    await run("Count.", { context: [{ description: "Port", value: "宁波" }] });
    expect(client.state).toMatchObject({ page: "quotes", count: 1 });
    expect(world.model.requests[0].system).toMatch(/Port:\n宁波[\s\S]*"page":"quotes"/);
    client.setState({ ...client.state, count: 40 });
    await run("Again.");
    expect(client.state.count).toBe(2);
  });

  test("a message whose run failed is not stored again", async () => {
    const world = await serve(kind, [new ModelError("fatal", "no key"), "Now."]);
    const { run } = clientOf(world);
    expect((await run("A")).at(-1)).toMatchObject({ type: "RUN_ERROR", code: "model_error" });
    await run("B");
    expect(texts(await world.session("t1").transcript())).toEqual(["A", "B", "Now."]);
  });
});

test("a thread that the server has never seen takes the client's history, and is that user's alone", async () => {
  const world = await serve("ReAct", ["b", "c"]);
  const initialMessages = [
    { id: "0", role: "system", content: "Be brief." },
    { id: "1", role: "user", content: "A" },
    { id: "2", role: "assistant", content: "a" },
  ];
  await clientOf(world, { initialMessages }).run("B");
  await clientOf(world, {}, "bo").run("C");
  expect(world.model.requests.map(({ system, messages }) => [system, texts(messages)])).toEqual([
    ["Be brief.", ["A", "a", "B"]],
    ["", ["C"]],
  ]);
});

test("a run that is sent again gets the same answer, and costs nothing", async () => {
  const world = await serve("ReAct", [call("look"), "Friday."], { tools: [look] });
  await clientOf(world).run("When?");
  const again = clientOf(world);
  await again.run("When?");
  expect([again.shown(), world.model.requests.length]).toEqual([["When?", "seen", "Friday."], 2]);
});

test("a failure in mid-text closes the message, and RUN_ERROR is last", async () => {
  const seen = gate();
  const { run } = clientOf(await serve("ReAct", breaking("It sa", "fatal").after(seen.opened)));
  const events = await run("When?", {}, ({ delta }) => delta && seen.open());
  expect(events.map(({ type }) => type).slice(-3)).toEqual(["TEXT_MESSAGE_CONTENT", "TEXT_MESSAGE_END", "RUN_ERROR"]);
});

test("a retry withdraws the text of the failed attempt", async () => {
  const seen = gate();
  const { run, shown } = clientOf(
    await serve("ReAct", breaking("It sa", "transient", ["It sails."]).after(seen.opened)),
  );
  const events = await run("When?", {}, ({ delta }) => delta && seen.open());
  expect([shown(), customs(events, "model_retry").length]).toEqual([["When?", "It sails."], 1]);
});

test("an answer that middleware replaced after it streamed is corrected when the run ends", async () => {
  const onModelCall = async (request, _, next) => ({ ...(await next(request)), content: "I cannot promise that." });
  const { run, shown } = clientOf(await serve("ReAct", ["We guarantee Friday."], { middleware: [{ onModelCall }] }));
  await run("When?");
  expect(shown()).toEqual(["When?", "I cannot promise that."]);
});

test("the step limit and a tool's own events are custom events", async () => {
  const tools = [tool("look", (_, ctx) => ctx.emit("sighted", { ships: 2 }))];
  const events = await clientOf(await serve("ReAct", [call("look"), "Enough."], { tools, maxIters: 1 })).run("Go.");
  expect([customs(events, "exceed_max_iters"), customs(events, "sighted")]).toMatchObject([
    [{ maxIters: 1 }],
    [{ ships: 2 }],
  ]);
});

test("abortRun interrupts the turn", async () => {
  const { asked, entry } = stall();
  const world = await serve("ReAct", [entry]);
  const [{ client, run }, ended] = [clientOf(world), nextEnd(world.agent)];
  const running = run("Go.").catch(() => {});
  await asked;
  client.abortRun();
  await running;
  expect(await ended).toBe("interrupted");
});

test("a harness's child shows as a subagent, and its approval is an interrupt of the parent's run", async () => {
  const script = [call("agent_spawn", { agent_id: "general", task: "Pay." }), call("pay"), "Paid.", "All done."];
  const { run, client } = clientOf(
    await serve("harness", script, { tools: [tool("pay", () => "paid", { approval: true })] }),
  );
  const first = await run("Go.");
  expect(first.filter(({ type }) => type === "SUBAGENT_STARTED")).toMatchObject([{ name: "general" }]);
  const [{ id }] = first.at(-1).outcome.interrupts;
  await run(undefined, { resume: [{ interruptId: id, status: "resolved", payload: { approved: true } }] });
  const own = client.messages.filter(({ subagentRunId }) => !subagentRunId);
  expect(own.map(({ content }) => content ?? "")).toEqual(["Go.", "", expect.stringContaining("Paid."), "All done."]);
});

test("subagents, nested or left running, keep their own messages", async () => {
  const child = (turnId, event) => ({ type: "subagent", label: turnId, event: { ...event, turnId } });
  const inputs = [];
  const agent = handWritten(undefined, async function* (input) {
    inputs.push(input);
    yield child("scout", { type: "text_delta", id: "a", delta: "Scouting." });
    yield child("scout", child("diver", { type: "text_delta", id: "b", delta: "Diving." }));
    yield child(
      "scout",
      child("diver", { type: "agent_end", status: "failed", error: { code: "model_error", message: "x" } }),
    );
    yield { type: "text_delta", delta: "Done." };
  });
  const { client, run } = clientOf(await mount([agent]));
  const events = (await run("Go.")).filter(({ type }) => type.startsWith("SUBAGENT"));
  expect(events.map(({ type }) => type.slice(9))).toEqual(["STARTED", "STARTED", "ERROR", "FINISHED"]);
  expect(events[1].parentSubagentRunId).toBe(events[0].subagentRunId);
  expect(client.messages.map(({ content, subagentRunId }) => [content, Boolean(subagentRunId)])).toEqual([
    ["Go.", false],
    ["Scouting.", true],
    ["Diving.", true],
    ["Done.", false],
  ]);
  await run("More.");
  expect(inputs).toEqual(["Go.", "More."]);
});

test("a call whose streamed name or arguments were not the final ones is corrected", async () => {
  const agent = handWritten(undefined, async function* () {
    yield { type: "tool_call_delta", id: "c", name: "look", delta: '{"at":' };
    yield { type: "tool_call_end", id: "c", name: "look", args: {} };
  });
  const { client, run } = clientOf(await mount([agent]));
  await run("Go.");
  expect(client.messages[1].toolCalls).toMatchObject([{ function: { name: "look", arguments: "{}" } }]);
});

test("a hand-written agent suspends and goes on", async () => {
  const pending = [{ id: "q", kind: "question", tool: "ask", args: { question: "Which port?" } }];
  const agent = handWritten((_, { answers }) =>
    answers ? `To ${answers.q.result}.` : { status: "suspended", text: "", pending },
  );
  const { run, shown } = clientOf(await mount([agent]));
  expect((await run("Go.")).at(-1).outcome.interrupts).toMatchObject([
    { reason: "input_required", message: "Which port?" },
  ]);
  await run(undefined, { resume: [{ interruptId: "q", status: "resolved", payload: "Ningbo" }] });
  expect(shown()).toEqual(["Go.", "To Ningbo."]);
});

test.each([
  ["{", 400, "JSON"],
  ["[]", 400, "body"],
  [{ threadId: "" }, 400, "threadId"],
  [{ messages: [{ role: "user", content: 7 }] }, 400, "messages[0].content"],
  [{ tools: [{ name: "a b" }] }, 400, "tools[0].name"],
  [{ resume: [{ interruptId: "x", status: "resolved" }] }, 404, "resume[0].interruptId"],
])("%j is refused with %i, naming %s", async (body, status, named) => {
  const { post } = await mount([handWritten(() => "ok")]);
  const response = await post(
    "/v1/agents/support/agui",
    typeof body === "string" ? body : { threadId: "t", runId: "r", messages: [], ...body },
  );
  expect([response.status, (await response.json()).error.message]).toEqual([status, expect.stringContaining(named)]);
});

test("an agent with no state of its own sends no snapshot", async () => {
  const events = await clientOf(await serve("harness", ["Friday."])).run("When?");
  expect(events.map(({ type }) => type)).not.toContain("STATE_SNAPSHOT");
});

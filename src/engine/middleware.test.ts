import { defineState } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, call, calls, collect, joined, never, ofType, react, said, sqliteFile, tool } from "../../test/agents.ts";

const look = tool("look", () => "seen", { effect: "read" });

test("hooks nest in order, the user's outside a plugin's", async () => {
  const log = [];
  const layer = (who) => {
    const around = (hook) => (value, _, next) => log.push(`${who}:${hook}`) && next(value);
    return {
      onAgent: around("agent"),
      onStateReady: () => void log.push(`${who}:state`),
      onActing: around("acting"),
      onSystemPrompt: (prompt) => prompt + who,
    };
  };
  const model = scriptedModel([call("look"), "ok"]);
  await (
    await react({ model, tools: [look], middleware: [layer("a")], plugins: [{ name: "p", middleware: [layer("b")] }] })
  ).call("Go.");
  expect([log.join(" "), model.requests[0].system]).toEqual([
    "a:agent b:agent a:state b:state a:acting b:acting",
    "ab",
  ]);
});

test("onAgent rewrites the input before it is stored, and the reply before it is given", async () => {
  const onAgent = async (input, _, next) => ({ ...(await next(input.replace("4111", "****"))), text: "rewritten" });
  const agent = await react({ model: scriptedModel(["ok"]), middleware: [{ onAgent }] });
  const { text, turnId } = await agent.call("Card 4111.", ana);
  expect([text, (await agent.session(ana).wait(turnId)).text]).toEqual(["rewritten", "rewritten"]);
  expect((await collect(agent.session(ana).export())).join()).not.toContain("4111.");
});

test.each([
  ["onAgent", { status: "completed", text: "cached" }],
  ["onReasoning", { role: "assistant", content: "cached" }],
  ["onModelCall", { role: "assistant", content: [{ type: "text", text: "cached" }] }],
])("%s can answer by itself", async (hook, answer) => {
  const agent = await react({ model: scriptedModel([]), middleware: [{ [hook]: () => answer }] });
  const events = await collect(agent.streamEvents("Go.", ana));
  expect([joined(events, "text_delta"), events.at(-2).reply.text]).toEqual(["cached", "cached"]);
  expect(said({ messages: await agent.session(ana).transcript() })).toEqual(["Go.", "cached"]);
});

test("input that onAgent refuses never reaches the model, and resume offers it to onAgent again", async () => {
  let open = false;
  const onAgent = (input, _, next) => (open ? next(input) : Promise.reject(new Error("closed today")));
  const model = scriptedModel(["ok"]);
  const agent = await react({ model, middleware: [{ onAgent }] });
  await expect(agent.call("Book.", ana)).rejects.toMatchObject({
    code: "turn_failed",
    cause: { message: "closed today" },
  });
  expect(await agent.session(ana).transcript()).toEqual([]);
  open = true;
  await agent.session(ana).wait((await agent.session(ana).resume()).turnId);
  expect(said(model.requests[0])).toEqual(["Book."]);
});

test("a rewritten request is marked, and changes no history", async () => {
  const onModelCall = (request, _, next) => request.messages.push({ role: "user", content: "psst" }) && next(request);
  const model = scriptedModel([call("look"), "ok"]);
  const agent = await react({ model, tools: [look], middleware: [{ onModelCall }] });
  await agent.call("Go.", ana);
  expect(said(model.requests[1], "user")).toEqual(["Go.", "psst"]);
  const [{ seq }] = ofType(await collect(agent.session(ana).events({ follow: false })), "model_call_end");
  expect(await agent.session(ana).request(seq)).toMatchObject({ rewritten: true, messages: [{ content: "Go." }] });
});

test("a second call of the model by a middleware is a retry, and both are paid for", async () => {
  const usage = { inputTokens: 10 };
  const middleware = [{ onModelCall: (request, _, next) => next(request).then(() => next(request)) }];
  const events = await collect(
    (
      await react({
        model: scriptedModel([
          { text: "a", usage },
          { text: "b", usage },
        ]),
        middleware,
      })
    ).streamEvents("Go."),
  );
  expect([ofType(events, "model_retry").length, events.at(-2).reply]).toMatchObject([
    1,
    { text: "b", usage: { inputTokens: 20 } },
  ]);
});

test("a hook that forgets to return is named, and one that hangs does not hold an abort up", async () => {
  const forgetful = await react({
    model: scriptedModel(["ok"]),
    middleware: [{ onReasoning: async (step, _, next) => void (await next(step)) }],
  });
  await expect(forgetful.call("Go.")).rejects.toThrow(/onReasoning returned nothing/);

  const controller = new AbortController();
  const hang = () => controller.abort(new Error("left")) ?? never;
  const hanging = await react({
    model: scriptedModel(["ok"]),
    middleware: [{ onAgent: (input, _, next) => (controller.signal.aborted ? next(input) : hang()) }],
  });
  await expect(hanging.call("Go.", { ...ana, signal: controller.signal })).rejects.toThrow("left");
  // The hook has not passed the input on, so it is kept out of the history until the turn is resumed.
  const session = hanging.session(ana);
  expect(await session.transcript()).toEqual([]);
  await session.wait((await session.resume()).turnId);
  expect(await session.transcript()).toEqual([
    { role: "user", content: "Go." },
    expect.objectContaining({ role: "assistant", content: "ok" }),
  ]);
});

test("state is each session's own, counts every parallel call, and outlasts a restart", async () => {
  const count = defineState("count", 0);
  const options = {
    store: sqliteFile(),
    tools: [tool("add", (_, ctx) => count.set(ctx, count.get(ctx) + 1), { effect: "read" })],
  };
  const first = await react({ ...options, model: scriptedModel([calls(call("add"), call("add")), "ok"]) });
  await first.call("Go.", ana);
  await first.close();

  const seen = [];
  const second = await react({
    ...options,
    model: scriptedModel(() => "ok"),
    middleware: [{ onStateReady: ({ values, messages }) => void seen.push([values, messages.length]) }],
  });
  await second.call("Go.", ana);
  await second.call("Go.", { ...ana, userId: "bo" });
  expect(seen).toEqual([
    [{ count: 2 }, 5],
    [{}, 0],
  ]);
});

test("state that an interrupted tool set is not committed", async () => {
  const [count, controller] = [defineState("count", 0), new AbortController()];
  const add = tool("add", (_, ctx) => count.set(ctx, 1) ?? controller.abort() ?? never);
  const agent = await react({ model: scriptedModel([call("add")]), tools: [add] });
  await expect(agent.call("Go.", { ...ana, signal: controller.signal })).rejects.toThrow();
  expect((await agent.session(ana).state()).values).toEqual({});
});

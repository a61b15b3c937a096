import { asTool, createMsgHub, createUserAgent } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, call, collect, never, ofType, react, said, tool } from "../../test/agents.ts";

test("an agent as a tool works for the same user, and its events and usage are the turn's", async () => {
  const buyer = await react({
    name: "the buyer",
    model: (ctx) => scriptedModel([{ text: `1,700 for ${ctx.userId}`, usage: { inputTokens: 7 } }]),
  });
  const model = scriptedModel([call("the_buyer", { task: "Bid." }), "ok"]);
  const events = await collect(
    (await react({ model, tools: [asTool(buyer, { description: "Bids." })] })).streamEvents("Go.", ana),
  );
  expect([said(model.requests[1], "tool"), events.at(-2).reply.usage.inputTokens]).toEqual([["1,700 for ana"], 7]);
  expect(ofType(events, "subagent").at(-1)).toMatchObject({ label: "the buyer", event: { type: "agent_end" } });
});

test.each([
  [new Error("no key"), /no key/],
  [call("pay"), /waits for a person \(approval for pay\)/],
])("an agent as a tool that gives no answer is an error result", async (reply, expected) => {
  const inner = await react({
    name: "buyer",
    model: scriptedModel([reply]),
    tools: [tool("pay", () => 1, { approval: true })],
  });
  const model = scriptedModel([call("buyer", { task: "Bid." }), "ok"]);
  await (await react({ model, tools: [asTool(inner, { description: "Bids." })] })).call("Go.");
  expect(model.requests[1].messages.at(-1)).toMatchObject({ isError: true, content: expect.stringMatching(expected) });
});

test("agents with Chinese names get tool names that differ", () => {
  const [a, b] = ["买方", "卖方"].map(
    (name) => asTool(createUserAgent({ name, ask: () => "" }), { description: "x" }).name,
  );
  expect([a === b, a]).toEqual([false, expect.stringMatching(/^[\w-]+$/)]);
});

test("in a hub everyone hears who said what, and a person reads only what is new", async () => {
  const heard = [];
  const sellers = scriptedModel(["1,900."]);
  const buyer = await react({ name: "买方", model: scriptedModel(["1,700."]) });
  const seller = await react({ name: "seller", model: sellers });
  const person = createUserAgent({ name: "broker", ask: (text) => heard.push(text) && "Split it." });
  const hub = createMsgHub([buyer, seller, person], { sessionId: "deal" });
  await hub.broadcast("One box.");
  for (const turn of [[buyer, "In private."], [person], [seller], [person]]) await hub.call(...turn);
  expect(sellers.requests[0].messages.map(({ name, content }) => [name, content])).toEqual([
    [undefined, "One box."],
    ["买方", "1,700."],
    ["broker", "Split it."],
  ]);
  expect(heard).toEqual(["One box.\n买方: 1,700.", "seller: 1,900."]);
  await expect(hub.call(createUserAgent({ name: "stranger", ask: () => "" }))).rejects.toThrow(/not in this hub/);
  expect(() => createMsgHub([buyer, buyer])).toThrow(/second one named 买方/);
});

test("a person who does not answer holds up neither an abort nor a close", async () => {
  const person = createUserAgent({ name: "broker", ask: () => never });
  const controller = new AbortController();
  const [streamed, called] = [
    collect(person.streamEvents("Well?", { signal: controller.signal })),
    person.call("Well?"),
  ];
  controller.abort();
  expect((await streamed).at(-1).status).toBe("interrupted");
  await person.close();
  await expect(called).rejects.toMatchObject({ code: "closed" });
});

test("an agent that streams nothing is called instead", async () => {
  const answer = async (task) => ({ status: "completed", text: `Heard: ${task}` });
  const mute = { name: "mute", call: answer, async *streamEvents() {}, async observe() {}, async close() {} };
  const model = scriptedModel([call("mute", { task: "Bid." }), "ok"]);
  await (await react({ model, tools: [asTool(mute, { description: "Bids." })] })).call("Go.");
  expect(said(model.requests[1], "tool")).toEqual(["Heard: Bid."]);
});

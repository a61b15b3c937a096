import { expect, onTestFinished, test } from "vitest";
import { onEachStore } from "../../../test/each-store.ts";
import { createReActAgent } from "../../index.ts";
import { agentOf, gate, silent, tool } from "../../server/serve.fixture.ts";

const ana = { userId: "ana", sessionId: "s1" };
const calling = (name, args = {}) => ({ calls: [{ name, args }] });
const escalate = (rest?) => tool("escalate", (_, ctx) => ctx.handOff("Upset customer"), rest);
const texts = (messages) => messages.filter(({ reference }) => !reference).map(({ content }) => content);

async function pastEvents(session) {
  const events = [];
  for await (const event of session.events({ follow: false })) events.push(event);
  return events;
}

onEachStore((newStore) => {
  test("a tool hands off, a person answers from another node, and the agent reads all of it", async () => {
    const store = await newStore();
    const { agent, model } = await agentOf([calling("escalate"), "One moment.", "Back."], {
      store,
      tools: [escalate()],
    });
    const other = await createReActAgent({ name: "support", model, store, logger: silent, worker: false });
    onTestFinished(() => other.close());
    expect((await agent.call("A person, please.", ana)).text).toBe("One moment.");
    expect(await agent.sessions({ userId: "ana", waiting: true })).toMatchObject([{ handedOff: true, pending: 0 }]);

    expect(await agent.call("Hello?", ana)).toMatchObject({ status: "completed", text: "" });
    const session = agent.session(ana);
    expect((await session.wait((await session.submit("Anyone?")).turnId)).text).toBe("");
    await other.session(ana).say("Olga here.");
    await other.session(ana).setHandoff(false);
    await expect.poll(() => agent.sessions({ userId: "ana", waiting: true })).toEqual([]);
    expect(model.requests).toHaveLength(2);

    await agent.call("Thanks.", ana);
    expect(texts(model.requests[2].messages).slice(-4)).toEqual(["Hello?", "Anyone?", "Olga here.", "Thanks."]);
    const events = await pastEvents(await agent.import(session.export(), { sessionId: "copy" }));
    const ofType = (type) => events.filter((event) => event.type === type);
    expect(ofType("handoff")).toMatchObject([{ on: true, reason: "Upset customer" }, { on: false }]);
    expect(ofType("text_delta").map(({ delta }) => delta)).toEqual(["One moment.", "Olga here.", "Back."]);
    expect(ofType("agent_result").map(({ reply }) => reply.text)).toEqual([
      "One moment.",
      "",
      "",
      "Olga here.",
      "Back.",
    ]);
  });
});

test("a child hands off its root's conversation", async () => {
  const tools = [escalate({ background: true })];
  const { agent } = await agentOf([calling("escalate"), "One moment."], { tools });
  await agent.call("A person, please.", ana);
  await expect.poll(async () => (await agent.session(ana).status()).handedOff).toBe(true);
});

test("a running turn ends by itself, and does not read what comes after the handoff", async () => {
  const [started, finish] = [gate(), gate()];
  const slow = tool("slow", () => {
    started.open();
    return finish.opened;
  });
  const { agent, model } = await agentOf([calling("slow"), "Done."], { tools: [slow] });
  const session = agent.session(ana);
  await session.submit("Go.");
  await started.opened;
  await session.setHandoff(true);
  await session.steer("Wait.");
  await session.say("Olga here.");
  finish.open();
  await expect.poll(async () => texts(await session.transcript()).slice(-3)).toEqual(["Done.", "Wait.", "Olga here."]);
  expect(texts(model.requests[1].messages)).not.toContain("Wait.");
});

test("a person's answer passes onOutput, and must be text", async () => {
  const onOutput = (message) => ({ ...message, content: message.content.replace("1234", "[pin]") });
  const { agent } = await agentOf([], { middleware: [{ onOutput }] });
  const session = agent.session(ana);
  await session.say("It is 1234.");
  for (const text of [" ", undefined]) await expect(session.say(text)).rejects.toMatchObject({ code: "invalid_input" });
  expect(texts(await session.transcript())).toEqual(["It is [pin]."]);
});

test("a user whose quota is spent still reaches the person", async () => {
  const script = [{ text: "Hello.", usage: { inputTokens: 10, outputTokens: 10 } }];
  const { agent } = await agentOf(script, { quota: { user: { per: "month", tokens: 1 } } });
  await agent.call("Hi.", ana);
  await expect(agent.call("Again.", ana)).rejects.toMatchObject({ code: "quota_exceeded" });
  await agent.session(ana).setHandoff(true);
  expect((await agent.call("Again.", ana)).status).toBe("completed");
});

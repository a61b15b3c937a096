import { scriptedModel } from "belay-harness/testing";
import { expect, test, vi } from "vitest";
import { call, collect, gate, react, said, tool } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { echo, eventually, serveChannel, started } from "../serve.fixture.ts";
import { startTelegram } from "../telegram/stand-in.fixture.ts";
import { createPacer } from "./pacer.ts";

const ana = (text) => ({ from: "1001", text });
const texts = (bot) => bot.shown.map(({ to, text }) => `${to} ${text}`);

/** A chat of ana's that has had one turn. */
async function chatted(options = {}) {
  const bot = await started(startTelegram());
  const served = await serveChannel(bot, { channel: { users: { 1001: { userId: "ana" } } }, ...options });
  await served.say(ana("ship 1"));
  await served.shows("SHIP1");
  const [{ sessionId }] = await served.agent.sessions({ userId: "ana" });
  return { bot, ...served, sessionId, session: served.agent.session({ userId: "ana", sessionId }) };
}

test("a scheduled turn, a tool's run and an operator's words are sent, also after a rewind", async () => {
  const { bot, session, shows, say } = await chatted({ tools: [tool("count", () => ({ boxes: 3 }))] });
  await session.rewind({ beforeTurn: (await session.status()).turnId });
  await session.submit("ship 2", { at: Date.now() });
  await shows("SHIP2");
  await session.wait((await session.run("count")).turnId);
  await session.setHandoff(true);
  await say(ana("ship 3"));
  await session.say("A person here.");
  await shows("A person here.");
  expect(texts(bot).slice(1)).toEqual(["1001 SHIP2 sails", '1001 {"boxes":3}', "1001 A person here."]);
});

test("a background tool's result arrives unasked, and the tool's own session says nothing", async () => {
  const slow = gate();
  const tools = [tool("survey", () => slow.opened.then(() => "42 boxes"), { background: true })];
  const bot = await started(startTelegram());
  const { say, shows } = await serveChannel(bot, { tools, script: [call("survey"), "STARTED", "COUNTED"] });
  await say(ana("Survey."));
  await shows("STARTED");
  slow.open();
  await shows("COUNTED");
  expect(bot.shown).toHaveLength(2);
});

test("a fork, another user's import and a forged extra answer nowhere", async () => {
  const { bot, agent, session, sessionId, shows } = await chatted();
  const fork = await session.fork({});
  await agent.call("ship 2", { userId: "ana", sessionId: fork.sessionId });
  const lines = await collect(session.export());
  await agent.import(lines, { userId: "mal", sessionId });
  await agent.call("ship 3", { userId: "mal", sessionId });
  const { settings } = JSON.parse(lines[1]).facts.find(({ type }) => type === "turn");
  await agent.call("ship 4", { userId: "ana", sessionId: "own", extra: { channel: settings.channel } });
  await expect(session.submit("ship 5", { channel: settings.channel })).rejects.toMatchObject({
    code: "invalid_input",
  });
  await session.submit("ship 6");
  await shows("SHIP6");
  expect(texts(bot)).toEqual(["1001 SHIP1 sails", "1001 SHIP6 sails"]);
});

test("a failed turn says so, without the provider's words", async () => {
  const bot = await started(startTelegram());
  const { say, shows } = await serveChannel(bot, { script: [new Error("Account 7731 has no credit"), echo] });
  await say(ana("ship 1"));
  await say(ana("ship 2"));
  await shows("SHIP2");
  expect(texts(bot)).toEqual(["1001 Sorry, I failed to answer. Please try again.", "1001 SHIP2 sails"]);
});

test("a chat that cannot be reached holds up no other", async () => {
  const bot = await started(startTelegram());
  const { say, shows } = await serveChannel(bot);
  const [hung, freed] = [gate(), gate()];
  bot.onSend = async () => {
    bot.onSend = undefined;
    hung.open();
    await freed.opened;
  };
  await say(ana("ship 1"));
  await hung.opened;
  await say({ from: "1002", text: "ship 2" });
  await shows("SHIP2");
  freed.open();
  await shows("SHIP1");
});

test("the pacer keeps under both limits, and drafts get half", async ({ onTestFinished }) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const { signal } = new AbortController();
  const pacer = createPacer({ perSecond: 4, perChatPerMinute: 2 });
  expect([pacer.takeForDraft("a"), pacer.takeForDraft("a")]).toEqual([true, false]);
  expect([await pacer.take("a", signal), await pacer.take("a", signal)]).toEqual([0, 60_000]);
  const taken = [];
  for (const chat of ["b", "c", "d"]) void pacer.take(chat, signal).then(() => taken.push(chat));
  await vi.advanceTimersByTimeAsync(999);
  expect(taken).toEqual(["b", "c"]);
  await vi.advanceTimersByTimeAsync(1);
  expect(taken).toEqual(["b", "c", "d"]);
});

onEachStore((newStore) => {
  test("two nodes take one event as one turn, and a worker with no channels stores its answer", async () => {
    const bot = await started(startTelegram());
    const store = await newStore();
    const model = scriptedModel(echo);
    await react({ model, store });
    const nodes = [
      await serveChannel(bot, { store, worker: false }),
      await serveChannel(bot, { store, worker: false }),
    ];
    for (const text of ["ship 1", "/new", "ship 2"]) {
      const deliver = bot.message(ana(text));
      const toNode = ({ url }) => {
        bot.webhookUrl = `${url}/v1/channels/desk`;
        return deliver();
      };
      expect(await Promise.all([...nodes, ...nodes].map(toNode))).toEqual([true, true, true, true]);
    }
    await Promise.all(["SHIP1", "SHIP2", "new conversation"].map((words) => nodes[0].shows(words)));
    expect(model.requests.map((request) => said(request).join()).sort()).toEqual(["ship 1", "ship 2"]);
    expect(bot.shown).toHaveLength(3);
  });

  test("one node polls at a time, and another takes over when it stops", async () => {
    const bot = await started(startTelegram("polling"));
    const store = await newStore();
    const first = await serveChannel(bot, { store });
    await first.say(ana("ship 1"));
    const second = await serveChannel(bot, { store });
    await first.say(ana("ship 2"));
    await first.shows("SHIP2");
    // Each node that polls asks who the bot is.
    const pollers = () => bot.calls.filter(({ method }) => method === "getMe").length;
    expect([pollers(), bot.connections.count()]).toEqual([1, 1]);
    await first.server.close();
    await second.say(ana("ship 3"));
    await second.shows("SHIP3");
    await eventually(() => expect([pollers(), bot.connections.count()]).toEqual([2, 1]));
    expect(bot.shown).toHaveLength(3);
  });
});

import { expect, test } from "vitest";
import { said } from "../../../test/agents.ts";
import { describeChannel } from "../conformance.fixture.ts";
import { eventually, serveChannel, started } from "../serve.fixture.ts";
import { startTelegram } from "./stand-in.fixture.ts";
import { readUpdate } from "./updates.ts";

describeChannel({ name: "Telegram by webhook", start: () => startTelegram("webhook"), maxLength: 4096 });
describeChannel({ name: "Telegram by polling", start: () => startTelegram("polling"), maxLength: 4096 });

const me = { id: 42, username: "desk_bot" };
const inGroup = (message) =>
  readUpdate(
    { update_id: 1, message: { message_id: 2, chat: { id: -7, type: "group" }, from: { id: 1 }, ...message } },
    me,
  );

test.each([
  ["@Desk_Bot ship it", "ship it", true],
  ["请@desk_bot看一下", "请看一下", true],
  ["/new@desk_bot", "/new", true],
  ["/stop", "/stop", true],
  ["@desk_bot2 ship it", "@desk_bot2 ship it", false],
  ["Write to me@desk_bot", "Write to me@desk_bot", false],
])("in a group, %j is %j", (given, text, isForBot) => {
  expect(inGroup({ text: given })).toMatchObject({ text, isForBot });
});

test("a reply to the bot is for it, and another bot's command is not", () => {
  expect(inGroup({ text: "yes", reply_to_message: { from: me, text: "Pay?" } })).toMatchObject({ isForBot: true });
  expect(inGroup({ text: "/stop@other_bot" })).toBeUndefined();
});

test("each topic of a forum has a session, and is answered there", async () => {
  const bot = await started(startTelegram());
  const { model, shows } = await serveChannel(bot);
  for (const topic of [1, 2]) {
    const opening = { from: me, forum_topic_created: {} };
    const inTopic = { is_topic_message: true, message_thread_id: topic, reply_to_message: opening };
    const message = (said) => ({ message: { ...bot.messageOf({ from: "1001", group: "77", ...said }), ...inTopic } });
    await bot.deliver(message({ text: "ship 0", mentionsBot: false }))();
    await bot.deliver(message({ text: `ship ${topic}` }))();
    await shows(`SHIP${topic}`);
  }
  expect(model.requests.map((request) => said(request))).toEqual([["ship 1"], ["ship 2"]]);
  expect(bot.calls.flatMap(({ args }) => args.message_thread_id ?? [])).toEqual([1, 2]);
});

test("a reply to someone who has blocked the bot is given up at once, and holds up no later one", async () => {
  const bot = await started(startTelegram());
  const { agent, say, shows } = await serveChannel(bot);
  bot.blockedBy.add("1001");
  await say({ from: "1001", text: "ship 1" });
  await eventually(async () =>
    expect(await agent.undelivered()).toMatchObject([{ attempts: 1, error: expect.stringContaining("blocked") }]),
  );
  bot.blockedBy.clear();
  await say({ from: "1001", text: "ship 2" });
  await shows("SHIP2");
  expect(bot.shown).toHaveLength(1);
});

test("an answer whose markup is refused is sent without it", async () => {
  const bot = await started(startTelegram());
  const { say, shows } = await serveChannel(bot, { script: ["See [the rates](http://localhost/rates) if 1 < 2."] });
  await say({ from: "1001", text: "Rates?" });
  await shows("See the rates if 1 < 2.");
  expect(bot.calls.filter(({ method }) => method === "sendMessage")).toHaveLength(2);
});

import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { call, gate, harness, never, react, said, sqliteFile, tool } from "../../../test/agents.ts";
import { openStore } from "../../stores/open.ts";
import { startGitHub } from "../github/stand-in.fixture.ts";
import { echo, eventually, serveChannel, started } from "../serve.fixture.ts";
import { startTelegram } from "../telegram/stand-in.fixture.ts";

async function open(options = {}) {
  const bot = await started(startTelegram());
  return { bot, ...(await serveChannel(bot, options)) };
}

const ana = (text, rest = {}) => ({ from: "1001", text, ...rest });
const seen = (turns) => [{ onStateReady: (_, ctx) => void turns.push({ ...ctx }) }];

test("a direct chat is its person's, a group is a user of its own, and auth is the speaker's", async () => {
  const turns = [];
  const users = { 1001: { userId: "ana", roles: ["clerk"], tenant: "north" } };
  const { say, shows } = await open({ middleware: seen(turns), channel: { users, tenant: "south" } });
  const messages = [ana("ship 1"), { from: "1002", text: "ship 2" }, ana("ship 3", { group: "77" })];
  for (const [index, message] of messages.entries()) {
    await say(message);
    await shows(`SHIP${index + 1}`);
  }
  expect(turns.map(({ userId, auth, untrusted, extra }) => [userId, auth, untrusted, extra.channel.isGroup])).toEqual([
    ["ana", { roles: ["clerk"], tenant: "north" }, true, false],
    ["desk:1002", { roles: [], tenant: "south" }, true, false],
    ["desk:group:-77", { roles: ["clerk"], tenant: "north" }, true, true],
  ]);
  expect(turns[2].extra.channel.speaker).toEqual({ id: "1001", userId: "ana", name: "Person1001" });
});

test("a /stop that comes again does not stop a later turn, and what is queued still runs", async () => {
  const later = gate();
  const { say, shows, showing, model } = await open({ script: [never, later.opened.then(() => "SECOND"), "THIRD"] });
  await say(ana("One."));
  await eventually(() => expect(model.requests).toHaveLength(1));
  await say(ana("Two."));
  const stopAgain = await say(ana("/stop"));
  await eventually(() => expect(model.requests).toHaveLength(2));
  await stopAgain();
  await say(ana("Three."));
  later.open();
  await Promise.all([shows("SECOND"), shows("THIRD")]);
  expect(showing("Stopped")).toHaveLength(1);
});

test("/new lets a running turn answer", async () => {
  const slow = gate();
  const { say, shows, model } = await open({ script: [slow.opened.then(() => "OLD"), "NEW"] });
  await say(ana("One."));
  await eventually(() => expect(model.requests).toHaveLength(1));
  await say(ana("/new"));
  await say(ana("Two."));
  await shows("NEW");
  slow.open();
  await shows("OLD");
  expect(said(model.requests[1])).toEqual(["Two."]);
});

test.each([
  ["yes", "answer:", [1]],
  ["/stop", "interrupt:", []],
])("%s is not read again as something else when its commit fails", async (word, itemId, payments) => {
  const real = await openStore("memory", {});
  let failures = 0;
  const store = {
    ...real,
    async deliver(delivery) {
      const isNew = await real.deliver(delivery);
      if (delivery.items[0]?.id.startsWith(itemId) && !failures++) throw new Error("The answer was lost.");
      return isNew;
    },
  };
  const paid = [];
  const tools = [tool("pay", ({ usd }) => paid.push(usd), { approval: true })];
  const script = (request) => (said(request).at(-1) === "Hello." ? "HELLO" : call("pay", { usd: paid.length + 1 }));
  const { say, shows, agent } = await open({ store, tools, script });
  await say(ana("Pay."));
  await shows('"usd":1');
  await say(ana(word));
  await say(ana("Hello."));
  await shows(word === "yes" ? '"usd":2' : "HELLO");
  await say(ana("/new"));
  await shows("new conversation");
  await shows("HELLO");
  const [{ sessionId }] = await agent.sessions({ userId: "desk:1001" });
  const messages = await agent.session({ userId: "desk:1001", sessionId }).transcript();
  expect([failures > 0, paid, said({ messages }, "user")]).toEqual([true, payments, ["Pay.", "Hello."]]);
});

test("a bot that is allowed is answered five times in a row, and again once a person has spoken", async () => {
  const { say, shows, model } = await open({ channel: { allow: ["1001", "9"] } });
  for (let count = 1; count <= 7; count++) await say({ from: "9", group: "77", bot: "other", text: `ship ${count}` });
  await say(ana("ship 8", { group: "77" }));
  await say({ from: "9", group: "77", bot: "other", text: "ship 9" });
  await shows("SHIP9");
  expect(model.requests.map(echo).join().match(/\d/g).join("")).toBe("1234589");
});

test("onInput sees each text once, before any of it is stored, and a refusal is said in the chat", async () => {
  const real = await openStore("memory", {});
  const written = [];
  const store = { ...real, deliver: (delivery) => written.push(JSON.stringify(delivery)) && real.deliver(delivery) };
  const guarded = [];
  function onInput(message) {
    const [text] = said({ messages: [message] });
    guarded.push(text);
    if (text.includes("forbidden")) throw new Error("That is not allowed.");
    return { ...message, content: text.replaceAll("4111", "[card]") };
  }
  const { say, shows, model } = await open({ store, middleware: [{ onInput }] });
  await say(ana("forbidden"));
  await shows("That is not allowed.");
  await say(
    ana("ship 1 with 4111", { quote: "Use 4111", file: { name: "card.txt", data: Buffer.from("It is 4111") } }),
  );
  await shows("SHIP1");
  expect(said(model.requests[0])).toEqual([
    expect.stringMatching(/^> Use \[card]\n\nship 1 with \[card].*It is \[card]/s),
  ]);
  expect(guarded).toHaveLength(4);
  expect(written.join()).not.toMatch(/ 4111|forbidden/);
});

test("a turn over the quota is refused in the chat, in the chat's language", async () => {
  const usage = { inputTokens: 100, outputTokens: 100 };
  const quota = { user: { tokens: 50, per: "day" } };
  const { say, shows, model } = await open({ script: [{ text: "FIRST", usage }], quota });
  await say(ana("One."));
  await shows("FIRST");
  await say(ana("再来一次"));
  await shows("配额已用完");
  expect(model.requests).toHaveLength(1);
});

test("a turn that the quota stops in the middle says so", async () => {
  const script = [{ ...call("count"), usage: { inputTokens: 100, outputTokens: 100 } }];
  const { say, shows } = await open({
    script,
    tools: [tool("count", () => 3)],
    quota: { user: { tokens: 50, per: "day" } },
  });
  await say(ana("Count."));
  await shows("I had to stop");
});

test("a chat's title passes onInput before it is stored", async () => {
  const real = await openStore("memory", {});
  const written = [];
  const store = { ...real, deliver: (delivery) => written.push(JSON.stringify(delivery)) && real.deliver(delivery) };
  const github = await started(startGitHub());
  const onInput = (message) => JSON.parse(JSON.stringify(message).replaceAll("Sailings", "[hidden]"));
  const { say, shows, model } = await serveChannel(github, { store, middleware: [{ onInput }] });
  await say(ana("ship 1", { group: "77" }));
  await shows("SHIP1");
  expect(said(model.requests[0])[0]).toContain("[hidden]");
  expect(written.join()).not.toContain("Sailings");
});

test("the model is told of a file that is too large or cannot be fetched", async () => {
  const { bot, model } = await open();
  const message = bot.messageOf(ana("ship 1"));
  const large = { file_id: "large", file_name: "large.zip", file_size: 21 * 1024 * 1024 };
  await bot.deliver({ message: { ...message, document: large, audio: { file_id: "gone", file_name: "gone.mp3" } } })();
  await eventually(() => expect(model.requests).toHaveLength(1));
  expect(said(model.requests[0])[0]).toMatch(/"large.zip" is left out: .*20 MB.*"gone.mp3" is left out/);
});

test("a message that is being handled while its person is erased starts no session", async () => {
  const [checking, erased] = [gate(), gate()];
  // The quota is checked just before the turn is stored.
  const quota = { user: ({ userId }) => (userId === "desk:1001" ? (checking.open() ?? erased.opened) : undefined) };
  const { agent, say, shows } = await open({ quota });
  await say(ana("ship 1"));
  await checking.opened;
  await agent.eraseUser("desk:1001");
  erased.open();
  await say({ from: "1002", text: "ship 2" });
  await shows("SHIP2");
  expect(await agent.sessions({ userId: "desk:1001" })).toEqual([]);
});

test("eraseUser removes a person's chat and unsent replies, even from a process with no channels", async () => {
  const store = sqliteFile();
  const { bot, say, shows } = await open({ store, create: harness, memory: false });
  await say({ from: "1002", text: "ship 2" });
  await shows("SHIP2");
  const tried = gate();
  bot.onSend = async () => tried.open() ?? "fail";
  await say(ana("ship 1"));
  await tried.opened;
  await (await react({ model: "fake:fake", store })).eraseUser("desk:1001");

  const opened = await openStore(store, {});
  const rows = (agent) => opened.list({ agent, limit: 10 });
  expect([(await rows("agent/chats/jobs")).length, await rows("agent/outbox/jobs")]).toEqual([1, []]);
  await opened.close();
  bot.onSend = undefined;
  await say(ana("ship 3"));
  await shows("SHIP3");
  expect(bot.shown.map(({ text }) => text)).toEqual(["SHIP2 sails", "SHIP3 sails"]);
});

test("a file that is being handled while its person is erased is not saved", async () => {
  const [reading, erased, released] = [gate(), gate(), gate()];
  async function onInput(message) {
    if (JSON.stringify(message).includes("4417")) await (reading.open() ?? erased.opened);
    return message;
  }
  const real = await openStore("memory", {});
  const release = (lease, options) =>
    real.release(lease, options).finally(() => lease.key.agent === "agent/chats/jobs" && released.open());
  const options = { store: { ...real, release }, create: harness, memory: false, middleware: [{ onInput }] };
  const { agent, say } = await open(options);
  await say(ana("ship 1", { file: { name: "account.txt", data: Buffer.from("4417") } }));
  await reading.opened;
  await agent.eraseUser("desk:1001");
  erased.open();
  await released.opened;
  expect(await agent.workspace({ userId: "desk:1001" }).own.list("", { recursive: true })).toEqual([]);
});

test("after a compaction, replies arrive and the model is told the chat's title again, once", async () => {
  const github = await started(startGitHub());
  const compaction = { model: scriptedModel(() => "They spoke of ships."), keepMessages: 1 };
  const { agent, say, shows, model } = await serveChannel(github, { create: harness, memory: false, compaction });
  async function titlesShownFor(number, padding = "") {
    await say(ana(`ship ${number} ${padding}`, { group: "77" }));
    await shows(`SHIP${number}`);
    return said(model.requests.at(-1)).filter((text) => text.includes("Sailings")).length;
  }
  expect(await titlesShownFor(1, "Boxes. ".repeat(500))).toBe(1);
  expect(await titlesShownFor(2, "Crates. ".repeat(500))).toBe(1);
  const userId = (await agent.usage({ by: ["user"] }))[0].userId;
  const [{ sessionId, title }] = await agent.sessions({ userId });
  await agent.session({ userId, sessionId }).compact();
  expect([await titlesShownFor(3), await titlesShownFor(4)]).toEqual([1, 1]);
  expect(said(model.requests.at(-1)).join()).toContain("They spoke of ships.");
  expect(await agent.sessions({ userId })).toMatchObject([{ title }]);
});

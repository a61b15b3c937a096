import { askUser } from "belay-harness/plugins";
import { createServer } from "belay-harness/server";
import { scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test } from "vitest";
import { call, gate, keptLog, react, said, tool } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { bookTool, consent, KEY, REDIRECT_URL, startProvider } from "../../runtime/credentials/provider.fixture.ts";
import { openStore } from "../../stores/open.ts";
import { eventually, serveChannel, started } from "../serve.fixture.ts";
import { startTelegram } from "../telegram/stand-in.fixture.ts";

const [ANA, BO, CY] = ["1001", "1002", "1003"];

async function open(options) {
  const bot = await started(startTelegram());
  return { bot, ...(await serveChannel(bot, options)) };
}

/** "Pay 7" asks to pay 7, and any other message or result is echoed. */
function script(request) {
  const last = said(request).at(-1);
  const usd = Number(last.match(/^Pay (\d+)/)?.[1]);
  return usd ? { text: "I will pay.", ...call("pay", { usd }) } : `HEARD ${last}`;
}

async function openWithPay(approval, channel = {}) {
  const paid = [];
  const tools = [tool("pay", ({ usd }) => paid.push(usd) && `paid ${usd}`, { approval })];
  return { paid, ...(await open({ script, tools, channel })) };
}

const byManager = { by: ["manager"] };
const manager = (userId, tenant?) => ({ userId, roles: ["manager"], tenant });

test("another message waits behind an approval, and the chat is told", async () => {
  const { bot, say, shows, paid } = await openWithPay(true);
  await say({ from: ANA, text: "Pay 7" });
  await shows('"usd":7');
  expect(bot.shown[0].text).toBe("I will pay.");
  await say({ from: ANA, text: "Is it late?" });
  await shows("will wait until");
  await say({ from: ANA, text: "同意" });
  await shows("HEARD Is it late?");
  expect(paid).toEqual([7]);
});

test("a request in a group says that the reply must mention the bot", async () => {
  const { say, shows } = await openWithPay(true);
  await say({ from: ANA, group: "77", text: "Pay 7" });
  await say({ from: ANA, text: "Pay 8" });
  expect((await shows('"usd":7', "77")).text).toContain("Mention me");
  expect((await shows('"usd":8', ANA)).text).not.toContain("Mention me");
});

test("a yes that was written before the request was shown does not approve it", async () => {
  const slow = gate();
  const paid = [];
  const tools = [tool("pay", () => paid.push(1), { approval: true })];
  const { say, shows } = await open({ tools, script: [slow.opened.then(() => call("pay")), "DENIED", "AFTER"] });
  await say({ from: ANA, text: "Pay." });
  await say({ from: ANA, text: "yes" });
  slow.open();
  await shows("Approval is needed");
  await say({ from: ANA, text: "no" });
  await shows("AFTER");
  expect(paid).toEqual([]);
});

test("a button works once, and not for someone who was sent a copy of it", async () => {
  const { bot, say, shows, paid } = await openWithPay(true);
  await say({ from: ANA, text: "Pay 7" });
  const asked = await shows('"usd":7');
  const [approve, deny] = asked.buttons;
  await bot.press(BO, asked, approve)();
  await bot.press(ANA, asked, deny)();
  await bot.press(ANA, asked, approve)();
  await Promise.all([shows("not open"), shows("HEARD")]);
  expect(paid).toEqual([]);
});

test("a question is answered by a button or in words, and in a group only by the person who asked", async () => {
  const ask = call("ask_user", { question: "Which port?", options: ["宁波", "Busan"] });
  const { bot, say, shows, model } = await open({ plugins: [askUser()], script: [ask, ask, "DONE", "NEXT"] });
  await say({ from: ANA, group: "77", text: "Book." });
  const asked = await shows("Which port?");
  await bot.press(ANA, asked, asked.buttons[0])();
  await shows("Which port?", "77", 2);
  await say({ from: BO, group: "77", text: "Oslo" });
  await say({ from: ANA, group: "77", text: "Genoa" });
  await shows("NEXT");
  expect([said(model.requests[3], "tool"), said(model.requests[3], "user")]).toEqual([
    ["宁波", "Genoa"],
    ["Book.", "Oslo"],
  ]);
});

test("in a group a manager cannot approve their own request, in the chat or through the API", async () => {
  const users = { [ANA]: manager("ana"), [BO]: manager("bo") };
  const { agent, say, shows, showing, paid } = await openWithPay(byManager, { users });
  await say({ from: ANA, group: "77", text: "Pay 7" });
  await shows('"usd":7', "77");
  await say({ from: ANA, group: "77", text: "approve" });
  await shows("Another person must");
  await say({ from: CY, group: "77", text: "approve" });
  await shows("Only another person with the role manager");
  const [{ userId, sessionId, request }] = await agent.approvals({ roles: ["manager"] });
  const asAna = agent
    .session({ userId, sessionId })
    .respond(request.id, { decision: "approve" }, { by: manager("ana") });
  await expect(asAna).rejects.toMatchObject({ code: "forbidden" });
  expect([paid, showing('"usd":7', ANA)]).toEqual([[], []]);
  await say({ from: BO, group: "77", text: "approve" });
  await shows("HEARD paid 7", "77");
});

test("only the tenant's managers are asked, and with two requests open they must say which", async () => {
  const users = { [BO]: manager("bo", "north"), [CY]: manager("cy", "south") };
  const { bot, say, shows, paid } = await openWithPay(byManager, { users, tenant: "north" });
  await say({ from: ANA, text: "Pay 7" });
  await say({ from: "1004", text: "Pay 8" });
  await shows('"usd":7', BO);
  const [code] = (await shows('"usd":8', BO)).text.match(/(?<=approve )[\da-f]{8}/);
  await say({ from: ANA, text: "yes" });
  await shows("Only another person", ANA);
  await say({ from: CY, text: `approve ${code}` });
  await shows("not open", CY);
  await say({ from: BO, text: "yes" });
  await shows("Say which", BO);
  await say({ from: BO, text: `批准${code}` });
  await shows("HEARD paid 8", "1004");
  expect([paid, bot.shown.filter(({ to }) => to === CY).length]).toEqual([[8], 1]);
});

test("a manager's yes to the agent does not approve a request that came before it", async () => {
  const { say, shows, paid } = await openWithPay(byManager, { users: { [BO]: manager("bo") } });
  await say({ from: ANA, text: "Pay 7" });
  await shows('"usd":7', BO);
  await say({ from: BO, text: "Is it raining?" });
  await say({ from: BO, text: "yes" });
  await shows("HEARD yes", BO);
  expect(paid).toEqual([]);
});

/** A customer's refund waits in the background for the manager BO. */
async function openWithBackgroundPay(options = {}) {
  const paid = [];
  const tools = [tool("pay", ({ usd }) => paid.push(usd), { approval: byManager, background: true })];
  const served = await open({ script, tools, channel: { users: { [BO]: manager("bo") } }, ...options });
  return { paid, tools, ...served };
}

test("while a request waits in the background, the asker's yes and no go to the agent, and deny withdraws it", async () => {
  const { agent, say, shows, paid } = await openWithBackgroundPay();
  await say({ from: ANA, text: "Pay 7" });
  expect((await shows("It waits for the role", ANA)).buttons).toMatchObject([{ label: "Deny" }]);
  for (const word of ["no", "Yes!", "不同意"]) {
    await say({ from: ANA, text: word });
    await shows(`HEARD ${word}`, ANA);
  }
  expect(await agent.approvals(manager("bo"))).toHaveLength(1);
  await say({ from: ANA, text: "deny" });
  await eventually(async () => expect(await agent.approvals(manager("bo"))).toEqual([]));
  expect(paid).toEqual([]);
});

onEachStore((newStore) => {
  test("a manager is asked about a session that is in no chat, and that ran on a node with no channels", async () => {
    const store = await newStore();
    const { bot, shows, showing, paid, tools } = await openWithBackgroundPay({ store });
    const other = await react({ model: scriptedModel(script), tools, store });
    await other.call("Pay 7", { userId: "web-user" });
    const asked = await shows("A request from web-user", BO);
    await other.call("Pay 8", { userId: "web-user" });
    await shows('"usd":8', BO);
    await bot.press(BO, asked, asked.buttons[0])();
    await eventually(() => expect(paid).toEqual([7]));
    expect(showing('"usd":7')).toHaveLength(1);
  });
});

test("a manager is asked about every request of a long list, even if the store fails once", async () => {
  const real = await openStore("memory", {});
  const forwarded = new Set();
  let failures = 0;
  const store = {
    ...real,
    async deliver(delivery) {
      const id = delivery.items[0]?.id;
      if (id?.startsWith("forward:") && !failures++) throw new Error("The store is down.");
      if (id?.startsWith("forward:")) forwarded.add(id);
      return real.deliver(delivery);
    },
  };
  const tools = [tool("pay", () => "paid", { approval: byManager })];
  const other = await react({ model: scriptedModel(script), tools, store });
  for (let user = 0; user < 110; user++) await other.call("Pay 7", { userId: `user${user}` });
  await open({ script, tools, store, channel: { users: { [BO]: manager("bo") } } });
  await eventually(() => expect(forwarded.size).toBe(110));
});

test("eraseUser leaves nothing of the user with the managers who were asked", async () => {
  const store = await openStore("memory", {});
  const channel = { users: { [BO]: manager("bo"), [CY]: manager("cy") } };
  const { agent, bot, shows } = await openWithBackgroundPay({ store, channel });
  bot.blockedBy.add(CY);
  await agent.call("Pay 7", { userId: "web-user" });
  const asked = await shows('"usd":7', BO);
  await eventually(async () => expect(await agent.undelivered()).toHaveLength(1));
  await agent.eraseUser("web-user");

  const chats = await store.list({ agent: "agent/chats/jobs", limit: 10 });
  const kept = await Promise.all(chats.flatMap(({ key }) => [store.checkpoint(key), store.inbox(key)]));
  expect([chats.length, await agent.undelivered()]).toEqual([2, []]);
  expect(JSON.stringify(kept)).not.toContain("web-user");
  await bot.press(BO, asked, asked.buttons[0])();
  await shows("not open", BO);
});

test("a sign-in link goes to a direct chat, and never to a group, whatever starts the turn", async () => {
  const provider = await startProvider();
  const credentials = { key: KEY, redirectUrl: REDIRECT_URL };
  const script = (request) => (request.messages.at(-1).role === "tool" ? said(request).at(-1) : call("book"));
  const { agent, bot, say, shows, showing } = await open({ script, credentials, tools: [bookTool(provider)] });
  await say({ from: ANA, group: "77", text: "Book." });
  await shows("A group cannot sign in", "77");
  const userId = "desk:group:-77";
  const [{ sessionId }] = await agent.sessions({ userId });
  await agent.call("Book.", { userId, sessionId, extra: { channel: { isGroup: false } } });
  await shows("A group cannot sign in", "77", 2);
  expect(showing(provider.url)).toEqual([]);

  await say({ from: ANA, text: "Book." });
  const [link] = (await shows(provider.url, ANA)).text.match(/http\S+/);
  await agent.finishSignIn((await consent(link, "ana")).searchParams);
  await eventually(() =>
    expect(bot.shown.at(-1)).toEqual({ to: ANA, text: expect.stringContaining("Booked for ana") }),
  );
});

test("an undelivered approval is not kept by another agent of the channel, where eraseUser would miss it", async () => {
  const [bot, store, logger] = [await started(startTelegram()), await openStore("memory", {}), keptLog()];
  const options = { model: scriptedModel(script), tools: [tool("pay", () => "paid", { approval: byManager })] };
  const [shop, office] = await Promise.all(
    ["shop", "office"].map((name) => react({ ...options, name, store, logger })),
  );
  const agent = [{ user: BO, agent: "office" }, { agent: "shop" }];
  const desk = { ...bot.settings, agent, allow: "*", users: { [BO]: manager("bo") } };
  const server = await createServer({ agents: [shop, office], channels: { desk }, logger, console: false });
  onTestFinished(() => server.close({ drainMs: 0 }));
  await server.listen({ port: 0 });
  bot.blockedBy.add(BO);
  await shop.call("Pay 7", { userId: "web-user" });
  await eventually(() => expect(logger.lines.join()).toContain("was given up"));
  expect(await shop.approvals(manager("bo"))).toHaveLength(1);
  await shop.eraseUser("web-user");
  expect([await shop.undelivered(), await office.undelivered()]).toEqual([[], []]);
});

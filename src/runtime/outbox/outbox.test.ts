import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { scriptedModel } from "belay-harness/testing";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { ana, call, calls, harness, never, react, said, tool } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { DAY_MS } from "../../core/spend.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";
import { outboxAgent } from "./queues.ts";

const secret = `whsec_${Buffer.from("a secret for these tests alone").toString("base64")}`;
const model = () => scriptedModel(() => "Done.");
const eventually = (probe) => expect.poll(probe, { timeout: 20_000 });
const queuesIn = (store) => store.list({ agent: outboxAgent("agent"), limit: 100 });

/** `answer(count)` gives the status of each request. By default `read` checks the signature and its time. */
async function receiver(
  on,
  answer = (_count) => 204,
  read = (body, headers) => new Webhook(secret).verify(body, headers),
) {
  const notices = [];
  const server = createServer(async (request, response) => {
    const notice = read(await text(request), request.headers);
    notices.push({ ...notice, id: request.headers["webhook-id"] });
    response.writeHead(await answer(notices.length)).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { notices, target: { url: `http://127.0.0.1:${server.address().port}/hook?token=hush`, secret, on } };
}

/** Returns a function that moves the clock of the stores and agents that are made after this. */
function movableClock() {
  const realNow = Date.now;
  let skippedMs = 0;
  const spy = vi.spyOn(Date, "now").mockImplementation(() => realNow() + skippedMs);
  onTestFinished(() => spy.mockRestore());
  return (days) => {
    skippedMs += days * DAY_MS;
  };
}

onEachStore((newStore) => {
  test("notices outlast their session, and two nodes send them in order, each under one id", async () => {
    const { notices, target } = await receiver(["agent_end"], (count) => (count === 1 ? 500 : 204));
    const options = { store: await newStore(), model: model(), notify: [target] };
    const writer = await react({ ...options, worker: false });
    const turns = [];
    for (const input of ["One.", "Two.", "Three."]) turns.push((await writer.call(input, ana)).turnId);
    await writer.session(ana).fork({ sessionId: "fork" });
    await writer.import(writer.session(ana).export(), { sessionId: "import" });
    await writer.session(ana).delete();
    await writer.call("Forget me.", { userId: "bo" });
    await writer.eraseUser("bo");

    const nodes = [await react(options), await react(options)];
    await eventually(() => notices.length).toBeGreaterThanOrEqual(4);
    for (const node of nodes) await node.close();
    expect(notices.map(({ event }) => event.turnId)).toEqual([turns[0], ...turns]);
    expect(notices[1]).toEqual(notices[0]);
    expect(new Set(notices.map(({ id }) => id)).size).toBe(3);
    const event = { type: "agent_end", status: "completed", sessionId: "s1" };
    expect(notices[0]).toMatchObject({ type: "agent_end", agent: "agent", userId: "ana", event });
  });
});

test("a receiver that hangs holds up no turn and no other receiver", async () => {
  const [hung, healthy] = [await receiver(["agent_end"], () => never), await receiver(["agent_end"])];
  const agent = await react({ model: model(), notify: [hung.target, healthy.target] });
  await Promise.all(Array.from({ length: 80 }, () => agent.call("Hello.")));
  await eventually(() => [healthy.notices.length, hung.notices.length]).toEqual([80, 32]);
});

test("close() sends what is due, and leaves no queue behind", async () => {
  const { notices, target } = await receiver(["agent_end"]);
  const store = createMemoryStore();
  const agent = await react({ model: model(), store, notify: [target] });
  await agent.call("Hello.");
  await agent.close();
  expect([notices.length, await queuesIn(store)]).toEqual([1, []]);
});

test("each request of a child is sent once, as its root's", async () => {
  const { notices, target } = await receiver(["input_required", "agent_end"]);
  const script = (request) => {
    if (said(request, "tool").length) return "Done.";
    if (said(request, "user").includes("Delegate.")) return call("agent_spawn", { agent_id: "general", task: "Pay." });
    return calls(call("pay", { usd: 1 }), call("pay", { usd: 2 }));
  };
  const tools = [tool("pay", () => "paid", { approval: true, parallel: true })];
  const agent = await harness({ model: scriptedModel(script), tools, memory: false, notify: [target] });
  const asked = new Set();
  let reply = await agent.call("Delegate.", ana);
  while (reply.pending.length) {
    for (const { id } of reply.pending) asked.add(id);
    reply = await agent.call([], { ...ana, answers: { [reply.pending[0].id]: { decision: "approve" } } });
  }
  await agent.close();
  expect(asked.size).toBe(2);
  expect(notices.flatMap(({ event }) => event.request?.id ?? [])).toEqual([...asked]);
  expect(new Set(notices.map(({ event }) => event.sessionId))).toEqual(new Set(["s1"]));
});

test("after three days a notice is given up and listed, until its user is erased or 30 days have passed", async () => {
  const { target } = await receiver(["agent_end"], () => 503, JSON.parse);
  const skipDays = movableClock();
  const store = createMemoryStore();
  const options = { model: model(), store, notify: [target] };
  const writer = await react({ ...options, worker: false });
  await writer.call("Hello.", { ...ana, auth: { tenant: "acme" } });
  await writer.call("Hello.", { userId: "bo" });
  skipDays(3);
  const agent = await react(options);
  await eventually(() => queuesIn(store)).toEqual([]);

  const listed = await agent.undelivered({ tenant: "acme" });
  expect(listed).toMatchObject([{ ...ana, attempts: 1, error: expect.stringContaining("answered 503") }]);
  expect(JSON.stringify(listed)).not.toContain("hush");
  await agent.eraseUser("ana");
  await agent.maintain();
  expect(await agent.undelivered()).toMatchObject([{ userId: "bo" }]);
  skipDays(31);
  await agent.maintain();
  expect(await agent.undelivered()).toEqual([]);
});

test("notices for a URL that was removed from notify are given up too", async () => {
  const { target } = await receiver(["agent_end"]);
  const skipDays = movableClock();
  const store = createMemoryStore();
  await (await react({ model: model(), store, notify: [target], worker: false })).call("Hello.");
  const agent = await react({ model: model(), store });
  await agent.maintain();
  expect(await agent.undelivered()).toEqual([]);
  skipDays(5);
  await agent.maintain();
  expect(await agent.undelivered()).toMatchObject([{ error: "its destination is not configured" }]);
});

test("a wrong target is refused, and its secret is not quoted", async () => {
  const notify = [{ url: "example.com", secret: "hunter2", on: ["agent_ended"] }];
  const error = await react({ model: model(), notify }).catch((thrown) => thrown);
  expect(error.problems.map(({ path }) => path[2])).toEqual(["url", "secret", "on"]);
  expect(error.message).not.toContain("hunter2");
});

test("handing a conversation over and back sends a notice each", async () => {
  const { notices, target } = await receiver(["handoff"]);
  const escalate = tool("escalate", (_, ctx) => ctx.handOff("Upset customer"));
  const model = scriptedModel([call("escalate"), "One moment."]);
  const agent = await react({ model, tools: [escalate], notify: [target] });
  await agent.call("A person, please.", ana);
  await agent.session(ana).setHandoff(false);
  await eventually(() => notices).toMatchObject([
    { type: "handoff", userId: "ana", event: { sessionId: "s1", on: true, reason: "Upset customer" } },
    { type: "handoff", userId: "ana", event: { sessionId: "s1", on: false } },
  ]);
});

test("a file that the agent hands back sends a notice", async () => {
  const { notices, target } = await receiver(["file"]);
  const model = scriptedModel([call("share_file", { path: "报价.csv" }), "Here it is."]);
  const agent = await harness({ model, memory: false, notify: [target] });
  await agent.workspace(ana).write("报价.csv", "usd\n900\n");
  await agent.call("The quote, please.", ana);
  const event = { sessionId: "s1", name: "报价.csv", mediaType: "text/csv", size: 8 };
  await eventually(() => notices).toMatchObject([{ type: "file", userId: "ana", event }]);
});

import { createReActAgent } from "belay-harness";
import { expect, onTestFinished, test } from "vitest";
import { createMemoryStore } from "../../stores/memory/index.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";
import { retention } from "./index.ts";

const DAY = 86_400_000;

/** The store's clock is far from this machine's, and only the test moves it. */
async function start(replies, plugin = { name: "none" }) {
  const clock = { now: 1000 * DAY };
  const store = createMemoryStore({ now: () => clock.now });
  const tools = [{ name: "ask", description: "Ask.", input: { type: "object" } }];
  const options = {
    store,
    tools,
    model: scriptedModel(replies),
    worker: false,
    plugins: [retention({ days: 30 }), plugin],
  };
  const agent = await createReActAgent(options);
  onTestFinished(() => agent.close());
  async function leftAfter(days) {
    clock.now += days * DAY;
    await agent.maintain();
    return (await store.list({ agent: "agent", limit: 1000 })).map(({ key }) => key.sessionId).sort();
  }
  return { agent, store, leftAfter };
}

test("old idle sessions go, and those that are recent, suspended or queued stay", async () => {
  const { agent, leftAfter } = await start(["Hi.", "Hi.", { toolCalls: [{ name: "ask", args: {} }] }, "Hi."]);
  await agent.call("Hello.", { userId: "ana", sessionId: "old" });
  await agent.call("Hello.", { sessionId: "nobody's" });
  await agent.call("Hello.", { userId: "ana", sessionId: "suspended" });
  await agent.session({ userId: "ana", sessionId: "queued" }).submit("Hello.");
  expect(await leftAfter(29)).toEqual(["nobody's", "old", "queued", "suspended"]);
  await agent.call("Hello.", { userId: "bo", sessionId: "recent" });
  expect(await leftAfter(2)).toEqual(["queued", "recent", "suspended"]);
});

test("a session stays while a descendant is recent, and then they go together", async () => {
  const { store, leftAfter } = await start([]);
  const make = (sessionId, parent) =>
    store.create(
      { agent: "agent", userId: "ana", sessionId },
      { entries: [], summary: { title: "", state: "idle", pending: 0, parent } },
    );
  await make("root");
  await make("child", "root");
  await leftAfter(20);
  await make("grandchild", "child");
  expect(await leftAfter(20)).toEqual(["child", "grandchild", "root"]);
  expect(await leftAfter(20)).toEqual([]);
});

test.each([1, 2, 3])("input that arrives after look %i at an old session is kept, and is due", async (look) => {
  const { agent, store, leftAfter } = await start(["Hi."]);
  await agent.call("Hello.", { sessionId: "old" });
  const session = agent.session({ sessionId: "old" });
  let looks = 0;
  for (const method of ["get", "renew"]) {
    const original = store[method];
    store[method] = async (...args) => {
      const answer = await original(...args);
      if (args[0].agent !== "agent/jobs" && ++looks === look) await session.submit("Back again.");
      return answer;
    };
  }
  expect(await leftAfter(31)).toEqual(["old"]);
  expect([(await session.status()).queued, (await session.transcript()).length]).toEqual([1, 2]);
  expect(await store.due("agent", { limit: 9 })).toHaveLength(1);
});

test("plugins erase what they keep of a pruned session", async () => {
  const erased = [];
  const { agent, leftAfter } = await start([], { name: "keeper", eraseSession: (ids) => void erased.push(ids) });
  await agent.observe("Hello.", { userId: "ana", sessionId: "old" });
  expect([await leftAfter(31), erased]).toEqual([[], [{ userId: "ana", sessionId: "old" }]]);
});

test("more sessions than one page are pruned", async () => {
  const { agent, leftAfter } = await start([]);
  for (let at = 0; at < 450; at++) await agent.observe("Hello.", { sessionId: `s${at}` });
  expect(await leftAfter(31)).toEqual([]);
});

test.each([{}, { days: 0 }, { days: "30" }, { days: Infinity }, { days: 1, hours: 2 }])("%j is refused", (settings) => {
  expect(() => retention(settings)).toThrow(/retention\.(days|hours)/);
});

import { createServer } from "belay-harness/server";
import { scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { byHistory, call, gate, harness, keptLog, never, react, said, tool } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";

const WAIT = { timeout: 10_000 };

/** A model that records each turn's input, and answers only when the test lets it. */
function heldModel() {
  const started: string[] = [];
  const held: (() => void)[] = [];
  const model = {
    id: "held",
    async generate(request) {
      const input = said(request, "user").at(-1);
      started.push(input);
      if (input !== "quick") await new Promise<void>((resolve) => held.push(resolve));
      return { text: "ok" };
    },
  };
  return { model, started, held };
}

async function submit(agent, userId, sessionId, input = userId) {
  const session = agent.session({ userId, sessionId });
  const { turnId } = await session.submit(input);
  return () => session.wait(turnId);
}

/** A store that tells the test when a worker has looked past `userId`'s sessions and found some. */
function watchPolls(userId) {
  const found = gate();
  function start({ store }) {
    const { due } = store;
    store.due = async (agent, options) => {
      const keys = await due(agent, options);
      if (options.exceptUsers && keys.some((key) => key.userId === userId)) setImmediate(found.open);
      return keys;
    };
  }
  return { plugin: { name: "polls", start }, found: found.opened };
}

onEachStore((newStore) => {
  test("one user's stuck turns leave room for another's, however many were queued first", async () => {
    const { model, started } = heldModel();
    const options = { store: await newStore(), model };
    const api = await react({ ...options, worker: false });
    for (let i = 0; i < 60; i++) await submit(api, "ana", `s${i}`);
    await react({ ...options, concurrency: 8 });
    await vi.waitFor(() => expect(started.length).toBe(7), WAIT);
    const wait = await submit(api, "bo", "s1", "quick");
    expect((await wait()).text).toBe("ok");
    expect(started).toEqual([...Array(7).fill("ana"), "quick"]);
  });

  test.each([
    ["one session", () => "s1"],
    ["many sessions", (i) => `s${i}`],
  ])("a waiting user goes before the rest of another's turns in %s", async (_, sessionOf) => {
    const { model, started, held } = heldModel();
    const options = { store: await newStore(), model };
    const api = await react({ ...options, worker: false });
    for (let i = 0; i < 40; i++) await submit(api, "ana", sessionOf(i));
    const polls = watchPolls("bo");
    await react({ ...options, concurrency: 1, plugins: [polls.plugin] });
    await vi.waitFor(() => expect(held.length).toBe(1), WAIT);
    await submit(api, "bo", "s1");
    await polls.found;
    for (let turns = 1; turns <= 2 && !started.includes("bo"); turns++) {
      held.shift()!();
      await vi.waitFor(() => expect(held.length).toBe(1), WAIT);
    }
    expect(started).toContain("bo");
  });

  test("one user's stuck jobs leave room for another's", async () => {
    let host;
    function keepHost(given) {
      host = given;
    }
    const started: string[] = [];
    const ran = gate();
    async function work({ userId }) {
      started.push(userId);
      return userId === "ana" ? never : ran.open();
    }
    const plugin = { name: "work", jobs: { work }, start: keepHost };
    await react({ store: await newStore(), model: "fake:fake", plugins: [plugin] });
    for (let i = 0; i < 20; i++) await host.schedule({ name: "work", key: `${i}`, userId: "ana", delayMs: 0 });
    await vi.waitFor(() => expect(started.length).toBe(3), WAIT);
    await host.schedule({ name: "work", key: "1", userId: "bo", delayMs: 0 });
    await ran.opened;
    expect(started).toEqual(["ana", "ana", "ana", "bo"]);
  });
});

test("concurrencyPerUser holds for direct calls, and not for calls with no user", async () => {
  const { model, started, held } = heldModel();
  const agent = await react({ model, concurrency: 6, concurrencyPerUser: 2 });
  const calls = [1, 2, 3].flatMap(() => [agent.call("ana", { userId: "ana" }), agent.call("nobody")]);
  await vi.waitFor(() => expect(started.length).toBe(5));
  await agent.call("quick", { userId: "bo" });
  expect(started.filter((input) => input === "ana").length).toBe(2);
  for (const answer of held.splice(0)) answer();
  await vi.waitFor(() => expect(held.length).toBe(1));
  held[0]!();
  await Promise.all(calls);
});

test("a user with one slot can still wait for children", async () => {
  const parent = byHistory([call("agent_spawn", { agent_id: "general", task: "child" }), "Done."]);
  const model = scriptedModel((request) =>
    said(request, "user").includes("child") ? "From the child." : parent(request),
  );
  const agent = await harness({ model, memory: false, concurrencyPerUser: 1 });
  const wait = await submit(agent, "ana", "submitted");
  await Promise.all([wait(), agent.call("Go.", { userId: "ana", sessionId: "direct" })]);
  for (const sessionId of ["submitted", "direct"]) {
    const messages = await agent.session({ userId: "ana", sessionId }).transcript();
    expect(said({ messages }, "tool").join()).toContain("From the child.");
  }
});

test("a tool that has run for ten minutes earns one warning", async () => {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const [logger, running, finish] = [keptLog(), gate(), gate()];
  const slow = tool("slow", () => Promise.resolve(running.open()).then(() => finish.opened), { effect: "read" });
  const agent = await react({ model: scriptedModel([call("slow"), "Done."]), tools: [slow], logger, worker: false });
  const reply = agent.call("Go.");
  await running.opened;
  vi.advanceTimersByTime(599_000);
  expect(logger.lines).toEqual([]);
  vi.advanceTimersByTime(3_600_000);
  expect(logger.lines).toEqual([expect.stringContaining("slow has run for 10 minutes")]);
  finish.open();
  await reply;
});

test("/metrics shows how long turns have waited", async () => {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  const { model, held } = heldModel();
  const agent = await react({ model, concurrency: 1, leaseMs: 60_000 });
  const server = await createServer({ agents: [agent], metrics: true });
  onTestFinished(() => server.close());
  await submit(agent, "ana", "s1");
  await vi.waitUntil(() => held.length);
  const wait = await submit(agent, "bo", "s1", "quick");
  vi.setSystemTime(Date.now() + 20_000);
  held[0]!();
  await wait();
  const text = await (await server.fetch(new Request("http://127.0.0.1/metrics"))).text();
  expect(text).toContain('belay_turn_wait_seconds_bucket{le="10",agent="agent"} 1');
  expect(text).toContain('belay_turn_wait_seconds_bucket{le="30",agent="agent"} 2');
});

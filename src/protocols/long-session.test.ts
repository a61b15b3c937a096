import { expect, test } from "vitest";
import { createClient } from "../client/index.ts";
import { AGENT, agentOf, as, serveAgents, tool } from "../server/serve.fixture.ts";

const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });
const user = (content) => ({ id: content, role: "user", content });
const history = [user("Read."), { id: "a", role: "assistant", content: "Done." }, user("Hello.")];

/** A server with a short and a long session. It counts the entries that it reads, while another agent runs the turns. */
async function serveSessions() {
  let [store, steps, entries] = [undefined, 0, 0];
  const script = () => (steps-- > 0 ? { toolCalls: [{ name: "read", args: {} }] } : "Done.");
  function start(host) {
    store = host.store;
  }
  const plugins = [{ name: "store", start }];
  const tools = [tool("read", () => `page ${steps}`, { effect: "read" })];
  const { agent: worker } = await agentOf(script, { tools, plugins, maxIters: 5000 });
  for (const [sessionId, length] of Object.entries({ short: 150, long: 600 })) {
    steps = length;
    await worker.call("Read.", { userId: "ana", sessionId });
  }
  async function read(...args) {
    const page = await store.read(...args);
    entries += page.length;
    return page;
  }
  const { agent } = await agentOf([], { store: { ...store, read }, worker: false });
  async function costOf(work) {
    entries = 0;
    await work();
    return entries;
  }
  return { costOf, ...(await serveAgents([agent])) };
}

test("a message costs no more in a long session than in a short one, in any protocol", async () => {
  const { costOf, send, ask, url } = await serveSessions();
  const text = async (...args) => (await send(...args)).text();
  const ways = {
    async last(id) {
      const session = createClient({ url, token: "ana-key" }).agent("support").session(id);
      return JSON.stringify((await session.snapshot({ last: 1 })).messages);
    },
    chat: (id) =>
      text("/v1/chat/completions", { model: "support", messages: history }, { ...as("ana"), "x-session-id": id }),
    agUi: (threadId) => text(`${AGENT}/agui`, { threadId, runId: "r", messages: [user("Next.")] }),
    ui: (id) =>
      text(`${AGENT}/ui`, { id, messages: [{ id: "u", role: "user", parts: [{ type: "text", text: "More." }] }] }),
    async a2a(contextId) {
      const message = { messageId: "m", contextId, parts: [{ text: "Last." }] };
      const { task } = (await ask(`${AGENT}/a2a`, rpc("SendMessage", { message }))).body.result;
      return text(`${AGENT}/a2a`, rpc("GetTask", { id: task.id }));
    },
  };
  for (const [name, way] of Object.entries(ways)) {
    const cost = (id) => costOf(async () => expect(await way(id)).toContain("Done."));
    const [short, long] = [await cost("short"), await cost("long")];
    // The long session has 900 entries more. The distance from the last checkpoint varies.
    expect(long, name).toBeLessThan(short + 600);
  }
  const { messages } = (await ask(`${AGENT}/sessions/long?last=6`)).body;
  expect(messages.map(({ content }) => content)).toEqual(["Next.", "Done.", "More.", "Done.", "Last.", "Done."]);
  expect((await ask(`${AGENT}/sessions/long?last=-1`)).status).toBe(400);
});

test("a message that is sent again runs once, after a long turn whose answer equals the one before", async () => {
  let [steps, runs] = [0, 0];
  const script = () => (steps-- > 0 ? { toolCalls: [{ name: "read", args: {} }] } : "Done.");
  const tools = [tool("read", () => `page ${runs++}`, { effect: "read" })];
  const { agent } = await agentOf(script, { tools, maxIters: 100 });
  const { ask } = await serveAgents([agent]);
  const chat = (messages) =>
    ask("/v1/chat/completions", { model: "support", messages }, { ...as("ana"), "x-session-id": "s" });
  await chat(history.slice(0, 1));
  for (let sent = 0; sent < 2; sent++) {
    steps = 20;
    expect((await chat(history)).body.choices[0].message.content).toBe("Done.");
  }
  expect(runs).toBe(20);
});

import { expect, test } from "vitest";
import { onEachStore } from "../../../test/each-store.ts";
import { createClient } from "../../client/index.ts";
import { AGENT, as, serve, tool } from "../serve.fixture.ts";
import { routes } from "./index.ts";

const people = {
  ana: { tenant: "acme" },
  bo: { tenant: "zenith" },
  li: { roles: ["manager"], tenant: "acme" },
  olga: { roles: ["operator"], tenant: "acme" },
  root: { roles: ["operator"] },
};
const auth = { apiKeys: Object.entries(people).map(([user, rest]) => ({ key: `${user}-key`, user, ...rest })) };
const refunding = { calls: [{ name: "refund", args: { usd: 900 } }] };
const breaking = {
  onAgent(input, _ctx, next) {
    if (input === "Break.") throw new Error("Broken");
    return next(input);
  },
};

async function desk(script, options = {}) {
  const tools = [tool("refund", () => "Paid.", { approval: { by: ["manager"] } })];
  const served = await serve(script, { tools, middleware: [breaking], ...options }, { auth });
  const remote = (who) => createClient({ url: served.url, token: `${who}-key` }).agent("support");
  const turn = (who, sessionId, input) => served.turn(input, `${AGENT}/sessions/${sessionId}`, as(who));
  return { ...served, remote, turn };
}

const idsOf = ({ sessions }) => sessions.map(({ userId, sessionId }) => `${userId}/${sessionId}`).sort();
const linesOf = ({ audit }) => audit.map(({ actor, action, userId }) => `${actor} ${action} ${userId}`).sort();

onEachStore((newStore) => {
  test("an operator lists, pages and erases within a tenant, and the audit outlasts the user", async () => {
    const { remote, turn, agent } = await desk(["Hello.", refunding, "Hello.", "Done."], { store: await newStore() });
    await turn("ana", "fine", "Hi.");
    await turn("ana", "broken", "Break.");
    const waits = await turn("ana", "waits", "Refund.");
    await turn("bo", "foreign", "Hi.");
    const [olga, root] = [remote("olga").admin, remote("root").admin];

    const first = await olga.sessions({ limit: 2 });
    const rest = await olga.sessions({ before: first.next });
    expect([...idsOf(first), ...idsOf(rest)].sort()).toEqual(["ana/broken", "ana/fine", "ana/waits"]);
    expect((await olga.sessions({ failed: true })).sessions).toMatchObject([{ sessionId: "broken", failed: true }]);
    expect(idsOf(await olga.sessions({ waiting: true }))).toEqual(["ana/waits"]);
    expect(await olga.usage({ by: ["user"], from: new Date("2020-01-01") })).toMatchObject([
      { userId: "ana", calls: 2 },
    ]);
    expect(await olga.undelivered()).toEqual({ undelivered: [] });

    const [approval] = await remote("li").approvals();
    await remote("li").answerApproval(approval, { decision: "approve", args: { usd: 90 } });
    await agent.session({ userId: "ana", sessionId: "waits" }).wait(waits.turnId);
    await olga.session("ana", "broken").say("Sorry.");
    await expect.poll(async () => idsOf(await olga.sessions({ failed: true }))).toEqual([]);

    await expect(olga.session("bo", "foreign").snapshot()).rejects.toMatchObject({ status: 404 });
    await expect(olga.eraseUser("bo")).rejects.toMatchObject({ status: 404 });
    expect((await root.session("bo", "foreign").snapshot()).messages).toHaveLength(2);
    await olga.eraseUser("ana");
    expect(idsOf(await root.sessions())).toEqual(["bo/foreign"]);

    const page = await olga.audit({ limit: 2 });
    expect([...linesOf(page), ...linesOf(await olga.audit({ before: page.next }))].sort()).toEqual([
      "li approve_changed ana",
      "olga erase_user ana",
      "olga list_sessions ",
      "olga say ana",
      "olga view_undelivered ",
      "olga view_usage ",
    ]);
    expect(linesOf(await root.audit())).toContain("root view_session bo");
  });
});

test("every admin route refuses another role, and nothing changes", async () => {
  const { send, turn, remote, agent } = await desk(["Hello."]);
  await turn("ana", "s1", "Hi.");
  const before = await agent.session({ userId: "ana", sessionId: "s1" }).snapshot();
  const adminRoutes = routes.filter(({ path }) => path.startsWith("/admin"));
  expect(adminRoutes.length).toBeGreaterThan(0);
  for (const { method, path } of adminRoutes) {
    const address = AGENT + path.replace("{userId}", "ana").replace("{sessionId}", "s1");
    expect((await send(address, method === "POST" ? { on: true } : undefined, as("li"), method)).status).toBe(403);
  }
  expect(await agent.session({ userId: "ana", sessionId: "s1" }).snapshot()).toEqual(before);
  expect((await remote("root").admin.audit()).audit).toEqual([]);
});

test("a user with sessions in two tenants is not erased by the operator of one", async () => {
  const { agent, remote } = await desk(["Hello.", "Hello."]);
  for (const tenant of ["acme", "zenith"]) await agent.call("Hi.", { userId: "cy", auth: { tenant } });
  await expect(remote("olga").admin.eraseUser("cy")).rejects.toMatchObject({ status: 403 });
  expect(await agent.sessions({ userId: "cy" })).toHaveLength(2);
});

test("an answer to a child's request is in the audit once, and a fork adds nothing", async () => {
  const tools = [tool("refund", () => "Paid.", { approval: true, background: true })];
  const { agent, remote, turn } = await desk([refunding, "Asked.", "Paid."], { tools });
  await turn("ana", "s1", "Refund.");
  const session = agent.session({ userId: "ana", sessionId: "s1" });
  await expect.poll(() => session.pending()).toHaveLength(1);
  await session.respond((await session.pending())[0].id, { decision: "approve" });
  await expect.poll(async () => (await session.transcript()).at(-1).content).toBe("Paid.");
  await session.fork({});
  const { audit } = await remote("olga").admin.audit();
  expect(audit).toMatchObject([{ actor: "ana", action: "approve", sessionId: "s1", tool: "refund" }]);
});

test("behind each protocol, a handed-off session stores each message once and calls no model", async () => {
  const { send, turn, remote, model } = await desk(["Hello."]);
  await turn("ana", "s1", "Hi.");
  const session = remote("olga").admin.session("ana", "s1");
  await session.setHandoff(true);
  const json = { ...as("ana"), "content-type": "application/json", accept: "application/json, text/event-stream" };
  const user = (content) => ({ id: content, role: "user", content });
  const rpc = (method, params) => ({ jsonrpc: "2.0", id: 1, method, params });
  const history = [user("Hi."), { role: "assistant", content: "Hello." }, user("chat")];
  const message = { messageId: "m1", contextId: "s1", role: "ROLE_USER", parts: [{ text: "a2a" }] };
  const requests = [
    ["/v1/chat/completions", { model: "support", messages: history }, { "x-session-id": "s1" }],
    ["/v1/chat/completions", { model: "support", messages: [...history, user("chat")] }, { "x-session-id": "s1" }],
    [`${AGENT}/agui`, { threadId: "s1", runId: "r1", messages: [user("agui")], tools: [], context: [] }],
    [`${AGENT}/a2a`, rpc("SendMessage", { message }), { "a2a-version": "1.0" }],
    [`${AGENT}/mcp`, rpc("tools/call", { name: "support", arguments: { task: "mcp", session_id: "s1" } })],
  ];
  for (const [path, body, headers] of requests) {
    const response = await send(path, body, { ...json, ...headers });
    expect(await response.text()).not.toMatch(/"error"|RUN_ERROR|"isError":true|FAILED|Hello/);
  }
  const { messages } = await session.snapshot();
  expect(messages.map(({ content }) => content)).toEqual(["Hi.", "Hello.", "chat", "chat", "agui", "a2a", "mcp"]);
  expect(model.requests).toHaveLength(1);
});

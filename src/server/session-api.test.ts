import { Validator } from "@cfworker/json-schema";
import { expect, test } from "vitest";
import { BelayError } from "../core/errors.ts";
import { ModelError } from "../core/model.ts";
import { AGENT, agentOf, as, gate, readEvents, SESSION, serve, serveAgents, textIn, tool } from "./serve.fixture.ts";

const pay = tool("pay", () => "paid", { approval: true });
const paying = [{ calls: [{ name: "pay" }] }, "Paid."];

test("a turn is accepted once per requestId, is 202 while it runs, and then gives its reply", async () => {
  const slow = gate();
  const { ask, model } = await serve([slow.opened.then(() => "Friday.")]);
  const first = await ask(`${SESSION}/turns`, { input: "When?", requestId: "r1" });
  const again = await ask(`${SESSION}/turns`, { input: "When?", requestId: "r1" });
  expect([first.status, again.body]).toEqual([202, first.body]);
  const turn = `${SESSION}/turns/${first.body.turnId}`;
  expect(await ask(turn)).toMatchObject({ status: 202, body: { status: "running" } });
  expect((await ask(`${turn}?wait=true&timeoutMs=1`)).status).toBe(202);
  slow.open();
  expect((await ask(`${turn}?wait=true`)).body).toMatchObject({ status: "completed", text: "Friday." });
  expect(model.requests).toHaveLength(1);
});

test("an approval shows in the inbox and the snapshot, and can be answered once", async () => {
  const { ask, turn } = await serve(paying, { tools: [pay] });
  const { pending, turnId } = await turn("Pay the invoice.");
  expect((await ask(`${AGENT}/pending`)).body.pending).toEqual([
    { ...pending[0], sessionId: "s1", title: "Pay the invoice." },
  ]);
  expect((await ask(SESSION)).body).toMatchObject({ state: "suspended", pending, values: {} });
  const answer = { id: pending[0].id, answer: { decision: "approve" } };
  expect((await ask(`${SESSION}/respond`, answer)).status).toBe(202);
  expect((await ask(`${SESSION}/respond`, answer)).status).toBe(404);
  expect((await ask(`${SESSION}/turns/${turnId}?wait=true`)).body.text).toBe("Paid.");
});

test("a turn can be interrupted, resumed and steered, and history observed", async () => {
  const [called, calledAgain, slow] = [gate(), gate(), gate()];
  const { ask, model } = await serve([
    () => new Promise(called.open),
    () => {
      calledAgain.open();
      return slow.opened.then(() => "Friday.");
    },
    "Saturday.",
  ]);
  await ask(`${SESSION}/observe`, { input: "Noted earlier." });
  const turn = `${SESSION}/turns/${(await ask(`${SESSION}/turns`, { input: "When?" })).body.turnId}?wait=true`;
  await called.opened;
  await ask(`${SESSION}/interrupt`, "");
  expect((await ask(turn)).body.status).toBe("interrupted");
  expect((await ask(`${SESSION}/resume`, "")).status).toBe(202);
  await calledAgain.opened;
  await ask(`${SESSION}/steer`, { input: "And the next?" });
  slow.open();
  expect((await ask(turn)).body.text).toBe("Saturday.");
  expect(JSON.stringify(model.requests[2].messages)).toMatch(/Noted earlier.*When\?.*And the next\?/);
});

test("a session can be forked, exported, billed, replayed step by step, and deleted", async () => {
  const { ask, send, turn, agent } = await serve(["One.", "Two."], { instructions: "Be brief." });
  const { turnId } = await turn("First.");
  await turn("Second.");
  const fork = await ask(`${SESSION}/fork`, { sessionId: "copy", atTurn: turnId });
  expect([fork.status, (await ask(`${AGENT}/sessions/copy`)).body.messages.length]).toEqual([201, 2]);
  expect((await ask(`${SESSION}/fork`, { sessionId: "copy" })).status).toBe(409);

  const imported = await agent.import(await (await send(`${SESSION}/export`)).text(), { sessionId: "back" });
  expect(await imported.transcript()).toEqual((await ask(SESSION)).body.messages);
  expect((await ask(`${SESSION}/bill`)).body.total).toBeGreaterThan(0);
  expect(await agent.usage()).toEqual([{ calls: 2, ...(await ask(`${SESSION}/usage`)).body }]);

  const events = await readEvents(await send(`${SESSION}/events?follow=false`));
  const { seq } = events.slice(events.findIndex(({ type }) => type === "model_call_end")).find((event) => event.seq);
  expect((await ask(`${SESSION}/requests/${seq}`)).body).toMatchObject({ system: "Be brief.", rewritten: false });
  expect(events.at(-1).frameName).toBe("end");

  await ask(SESSION, undefined, as("ana"), "DELETE");
  expect((await ask(SESSION)).body).toMatchObject({ messages: [], seq: 0 });
});

test("sessions come in pages, are searched by their words, and may have any id", async () => {
  const { ask, turn } = await serve(() => "ok");
  const ids = ["a/b", "100%25", "航次 ~?#", "line\nbreak", "turns"];
  for (const id of ids)
    await turn(id === "a/b" ? "宁波的船期" : "Hello.", `${AGENT}/sessions/${encodeURIComponent(id)}`);
  const listed = [];
  for (let before = ""; ; ) {
    const { sessions, next } = (await ask(`${AGENT}/sessions?limit=2${before}`)).body;
    listed.push(...sessions.map(({ sessionId }) => sessionId));
    if (!next) break;
    before = `&before=${encodeURIComponent(next)}`;
  }
  expect(listed.toSorted()).toEqual(ids.toSorted());
  const { sessions } = (await ask(`${AGENT}/sessions?q=${encodeURIComponent("宁波")}`)).body;
  expect(sessions).toMatchObject([{ sessionId: "a/b", matches: [{ role: "user" }] }]);
});

test("a search lists the sessions that have every word, the newest first", async () => {
  const { ask, turn } = await serve(() => "ok");
  await turn("Invoice overdue, invoice overdue.", `${AGENT}/sessions/old`);
  await turn("Invoice paid.", `${AGENT}/sessions/other`);
  // Sessions are ordered by their time in milliseconds.
  const now = Date.now();
  await expect.poll(Date.now).toBeGreaterThan(now);
  await turn("Among many other things that came today, one invoice is overdue.", `${AGENT}/sessions/new`);
  const { sessions } = (await ask(`${AGENT}/sessions?q=invoice+overdue`)).body;
  expect(sessions.map(({ sessionId }) => sessionId)).toEqual(["new", "old"]);
});

test("a search by relevance lists the best session first, with a few matches of each", async () => {
  const { ask, turn } = await serve(() => "ok");
  await turn("The invoices for MSCU1234567 came.", `${AGENT}/sessions/best`);
  for (let n = 0; n < 9; n++) await turn(`Invoice ${n}.`, `${AGENT}/sessions/long`);
  const { sessions } = (await ask(`${AGENT}/sessions?q=invoice+1234567&order=relevance&limit=2`)).body;
  expect(sessions.map(({ sessionId, matches }) => `${sessionId} ${matches.length}`)).toEqual(["best 1", "long 3"]);
});

test("Last-Event-ID wins over after, and continues exactly there", async () => {
  const { send, turn, ask } = await serve(["One.", "Two."]);
  await turn("First.");
  const { seq } = (await ask(SESSION)).body;
  await turn("Second.");
  const response = await send(`${SESSION}/events?after=0`, undefined, { ...as("ana"), "last-event-id": `${seq}` });
  const events = await readEvents(response, ({ type }) => type === "agent_end");
  expect(textIn(events)).toBe("Two.");
  expect(events.map(({ frameId }) => frameId)).toEqual(events.map((event) => event.seq?.toString()));
});

test("a silent stream carries heartbeats", async () => {
  const { send } = await serve([], {}, { heartbeatMs: 5 });
  let heard = "";
  for await (const chunk of (await send(`${SESSION}/events`)).body) {
    heard += Buffer.from(chunk);
    if (heard.length >= 9) break;
  }
  expect(heard).toMatch(/^(:\n\n){3,}$/);
});

test("a client that stops reading is sent no more, does not hold the turn up, and can still catch up", async () => {
  const { agent } = await agentOf(["word ".repeat(20_000)]);
  let pulled = 0;
  const counting = (ids) => ({
    ...agent.session(ids),
    async *events(options) {
      for await (const event of agent.session(ids).events(options)) {
        pulled++;
        yield event;
      }
    },
  });
  const { server, turn } = await serveAgents([{ ...agent, session: counting }], {});
  const stalled = await server.fetch(new Request(`http://localhost${SESSION}/events`));
  expect((await turn("Go.")).status).toBe("completed");
  expect(pulled).toBeLessThan(3);
  expect(textIn(await readEvents(stalled, ({ type }) => type === "agent_end"))).toBe("word ".repeat(20_000));
});

test.each([
  ["/turns", "{", 400, /not JSON/],
  ["/turns", "[]", 400, /body must be object/],
  ["/turns", { input: 7 }, 400, /body\.input must be text/],
  ["/turns", { inptu: "x" }, 400, /inptu is not a known field; did you mean input/],
  ["/turns", { input: [{ role: "boss", content: "x" }] }, 400, /input\[0\]\.role/],
  ["/turns", { input: [{ role: "user", content: 7 }] }, 400, /input\[0\]\.content must be text/],
  ["/turns", { input: [{ role: "user", content: [{ type: "image", url: 3 }] }] }, 400, /content\[0\]\.url/],
  ["/turns", { input: [{ type: "image", url: 3 }] }, 400, /input\[0\]\.url/],
  ["/turns", { input: "x", requestId: "" }, 400, /requestId/],
  ["/turns", { input: "x", output: { "~standard": 1 } }, 400, /output/],
  ["/turns", { input: "x", output: { items: { $ref: "#/none" } } }, 400, /output.*items\W+ref\W* must point/],
  ["/turns", { input: " " }, 400, /input must not be blank/],
  ["/turns", { input: "x", tools: [{ name: "no spaces" }] }, 400, /name/],
  ["/turns", `{"input":"x","extra":${"[".repeat(50_000)}${"]".repeat(50_000)}}`, 400, /nests deeper/],
  ["/turns", { input: Array(100_001).fill(1) }, 413, /100000 values/],
  ["/turns", Buffer.from('{"input":"\xc4\xe3\xba\xc3"}', "latin1"), 400, /charset=gbk/],
  ["/turns", undefined, 405, /takes POST/],
  ["/turns/none", undefined, 404, /none/],
  ["/turns/none?wait=perhaps", undefined, 400, /wait must be true or false/],
  ["/respond", { id: "x", answer: { decision: "yes" } }, 400, /answer must be/],
  ["/respond", { id: "x", answer: { result: 1 } }, 404, /x/],
  ["/plan-mode", { on: "yes" }, 400, /body\.on/],
  ["/events?after=-1", undefined, 400, /after/],
  ["/requests/first", undefined, 400, /seq/],
  ["/requests/99", undefined, 404, /./],
  ["/nothing", undefined, 404, /no route/],
  ["x".repeat(300), undefined, 400, /sessionId/],
])("bad request %#: %s gets a 4xx that names the fault", async (path, body, status, message) => {
  const { ask } = await serve([]);
  const answer = await ask(SESSION + path, body);
  expect([answer.status, answer.body.error.message]).toEqual([status, expect.stringMatching(message)]);
});

test.each([
  ["UTF-8 with a BOM", Buffer.from('\ufeff{"input":"你好"}'), "application/json"],
  ["UTF-16", Buffer.from('\ufeff{"input":"你好"}', "utf16le"), "application/json"],
  ["declared GBK", Buffer.from('{"input":"\xc4\xe3\xba\xc3"}', "latin1"), "application/json; charset=GBK"],
])("a body in %s is read as meant", async (_, bytes, type) => {
  const { ask } = await serve(({ messages }) => messages[0].content);
  const { turnId } = (await ask(`${SESSION}/turns`, bytes, { ...as("ana"), "content-type": type })).body;
  expect((await ask(`${SESSION}/turns/${turnId}?wait=true`)).body.text).toBe("你好");
});

test("a protocol reads a declared encoding too, and garbles no other", async () => {
  const { ask } = await serve(({ messages }) => messages[0].content);
  const gbk = Buffer.from('{"model":"support","messages":[{"role":"user","content":"\xc4\xe3\xba\xc3"}]}', "latin1");
  const chat = (type) => ask("/v1/chat/completions", gbk, { ...as("ana"), "content-type": type });
  expect((await chat("application/json; charset=gbk")).body.choices[0].message.content).toBe("你好");
  expect(await chat("application/json")).toMatchObject({
    status: 400,
    body: { error: { type: "invalid_request_error" } },
  });
});

test("a failed turn answers with its error", async () => {
  const { turn } = await serve([new ModelError("fatal", "the key was refused")]);
  expect((await turn("Go.")).error).toEqual({ code: "model_error", message: expect.stringMatching(/key was refused/) });
});

test.each([
  [new BelayError("store_unavailable", "postgres://db.internal is away"), 503, "store_unavailable"],
  [new TypeError("db.internal"), 500, "internal"],
])("the cause of %s goes to the log and not to the caller", async (error, status, code) => {
  const { agent } = await agentOf([]);
  const logged = [];
  const logger = { debug() {}, info() {}, warn() {}, error: ({ err }) => logged.push(err) };
  const broken = { ...agent, ready: async () => false, session: () => ({ submit: () => Promise.reject(error) }) };
  const { ask } = await serveAgents([broken], { logger });
  const answer = await ask(`${SESSION}/turns`, { input: "Go." });
  expect([answer.status, answer.body.error.code, logged]).toEqual([status, code, [error]]);
  expect(answer.body.error.message).not.toMatch(/db\.internal/);
  expect([(await ask("/readyz")).status, (await ask("/healthz")).status]).toEqual([503, 200]);
});

test("an agent of the user's own is listed, and has no session routes", async () => {
  const { agent } = await agentOf([]);
  const { call, streamEvents, observe, close } = agent;
  const { ask } = await serveAgents([agent, { name: "own", call, streamEvents, observe, close }]);
  expect((await ask("/v1/agents")).body).toEqual({
    agents: [
      { name: "support", model: "scripted", sessions: true, workspace: false, planMode: false },
      { name: "own", sessions: false, workspace: false, planMode: false },
    ],
    user: "ana",
    auth: true,
  });
  for (const path of ["/v1/agents/own/sessions", "/v1/agents/nobody/sessions", `${AGENT}/files/a.md`]) {
    expect((await ask(path)).status).toBe(404);
  }
});

test("real responses fit the OpenAPI document", async () => {
  const { ask, turn } = await serve(paying, { tools: [pay] });
  const { turnId } = await turn("Pay.");
  const { paths, components } = (await ask("/openapi.json", undefined, {})).body;
  const session = "/v1/agents/{agent}/sessions/{sessionId}";
  const gets = ["", "/status", "/bill", "/usage", "/turns/{turnId}"].map((rest) => session + rest);
  for (const path of [...gets, "/v1/agents", "/v1/agents/{agent}/sessions", "/v1/agents/{agent}/pending"]) {
    const { schema } = paths[path].get.responses[200].content["application/json"];
    const validator = new Validator({ allOf: [schema], components }, "2020-12");
    const { body } = await ask(
      path.replace("{agent}", "support").replace("{sessionId}", "s1").replace("{turnId}", turnId),
    );
    expect([path, validator.validate(body).errors, validator.validate({}).valid]).toEqual([path, [], false]);
  }
  expect(paths[`${session}/turns`].post.requestBody.content["application/json"].schema.required).toEqual(["input"]);
});

import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { rateLimit } from "./limits.ts";
import { createRequestPacer } from "./request-pacer.ts";
import { AGENT, agentOf, as, auth, folder, gate, rawStatus, SESSION, serve } from "./serve.fixture.ts";

const chat = { model: "support", messages: [{ role: "user", content: "Go." }] };

test.each([`${SESSION}/turns`, "/v1/chat/completions", `${AGENT}/mcp`])(
  "%s refuses a large body by its length, or as it arrives",
  async (path) => {
    const { url } = await serve([], {}, { maxBodyBytes: 1000 });
    expect(await rawStatus(url + path, { "content-length": "1001" }, ["{"], false)).toBe(413);
    expect(await rawStatus(url + path, {}, ["x".repeat(600), "x".repeat(600)], false)).toBe(413);
  },
);

const JSON_ROUTES = [`${SESSION}/turns`, "/v1/chat/completions", `${AGENT}/agui`, `${AGENT}/a2a`, `${AGENT}/mcp`];

test.each(JSON_ROUTES)("%s refuses deep or crowded JSON before it is parsed", async (path) => {
  const { ask } = await serve([], {}, { maxBodyValues: 500 });
  // Neither body is whole, so a parser would give another error.
  const [deep, crowded] = [await ask(path, "[".repeat(1_000_000)), await ask(path, `[${"0,".repeat(501)}`)];
  expect([deep.status, deep.body.error.message]).toEqual([400, "The JSON nests deeper than 100 levels."]);
  expect([crowded.status, crowded.body.error.message]).toEqual([413, expect.stringContaining("server.maxBodyValues")]);
});

test("brackets in text are not counted, but the arguments of a history's tool calls are", async () => {
  const { ask } = await serve(["ok"], {}, { maxBodyValues: 500 });
  expect((await ask(`${SESSION}/turns`, { instructions: "\\", input: '\\"[,'.repeat(100_000) })).status).toBe(202);
  const call = { id: "c", type: "function", function: { name: "f", arguments: JSON.stringify({ a: Array(300) }) } };
  const messages = [{ id: "m", role: "assistant", tool_calls: [call, call], toolCalls: [call, call] }];
  expect((await ask("/v1/chat/completions", { ...chat, messages })).status).toBe(413);
  expect((await ask(`${AGENT}/agui`, { threadId: "t", runId: "r", messages })).status).toBe(413);
});

test("the bodies that one user has in progress are limited together, with or without a length", async () => {
  const [asked, slow] = [gate(), gate()];
  const script = () => {
    asked.open();
    return slow.opened.then(() => "ok");
  };
  const { url, ask } = await serve(script, {}, { auth, maxBodyBytes: 1000, limits: { queuedBytes: 1000 } });
  const body = JSON.stringify(chat).padEnd(600);
  const first = ask("/v1/chat/completions", body);
  await asked.opened;
  const refused = await ask("/v1/chat/completions", body);
  expect([refused.status, refused.body.error.message]).toEqual([429, expect.stringContaining("queuedBytes")]);
  expect(await rawStatus(`${url}/v1/chat/completions`, as("ana"), [body], false)).toBe(429);
  expect((await ask(`${SESSION}/turns`, '{"input":"Go."}'.padEnd(600), as("bo"))).status).toBe(202);
  slow.open();
  await first;
  expect(await rawStatus(`${url}/v1/chat/completions`, as("ana"), [body])).toBe(200);
});

test("a body of exactly the limit is taken", async () => {
  const { ask } = await serve(["ok"], {}, { maxBodyBytes: 1000 });
  expect((await ask(`${SESSION}/turns`, '{"input":"Go."}'.padEnd(1000))).status).toBe(202);
});

test("a user's bucket refills with time, up to a minute's worth", () => {
  let now = 0;
  const spend = rateLimit(2, () => now);
  const spendAll = () => {
    spend("ana");
    spend("ana");
    expect(() => spend("ana")).toThrow(/Try again in 30 s/);
  };
  spendAll();
  now += 30_000;
  spend("ana");
  now += 3_600_000;
  spendAll();
});

test("a burst of one user's requests lets another user's go first", async () => {
  const waitToBegin = createRequestPacer();
  const begun = [];
  async function request(user) {
    await waitToBegin(user, "POST");
    begun.push(user);
  }
  await Promise.all(["ana", "ana", "ana", "bo"].map(request));
  expect(begun).toEqual(["ana", "bo", "ana", "ana"]);
});

test.each([
  ["POST", ["bo"], true],
  ["POST", [], false],
  ["GET", ["bo"], false],
])("a long burst of %s, beside %j, waits while the event loop is busy: %s", async (method, others, waits) => {
  const waitToBegin = createRequestPacer();
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  for (const user of others) waitToBegin(user, "GET");
  let begun = 0;
  const burst = Array.from({ length: 20 }, async () => {
    await waitToBegin("ana", method);
    begun++;
  });
  for (let pass = 0; pass < 30; pass++) await new Promise(setImmediate);
  const begunWhileBusy = begun;
  await vi.waitFor(() => expect(begun).toBe(burst.length), 10_000).finally(vi.useRealTimers);
  expect(begunWhileBusy).toBe(waits ? 17 : 20);
});

test("the rate is each user's own, and is refused in each protocol's shape", async () => {
  const { ask } = await serve([], {}, { auth, limits: { requestsPerMinute: 1 } });
  await ask(SESSION);
  const refused = await ask(SESSION);
  expect([refused.status, refused.body.error.code]).toEqual([429, "rate_limited"]);
  expect(Number(refused.headers.get("retry-after"))).toBeGreaterThan(0);
  expect((await ask("/v1/chat/completions", chat)).body.error.type).toBe("rate_limit_error");
  expect((await ask(`${AGENT}/mcp`, {})).body).toMatchObject({ jsonrpc: "2.0", error: {} });
  expect((await ask(SESSION, undefined, as("bo"))).status).toBe(200);
});

test("unfinished turns are limited across sessions and protocols, even when they arrive together", async () => {
  const slow = gate();
  const { ask } = await serve(() => slow.opened.then(() => "ok"), {}, { auth, limits: { queuedTurns: 3 } });
  const submit = (index, headers?) =>
    ask(`${AGENT}/sessions/s${index % 2}/turns`, { input: "Go.", requestId: `r${index}` }, headers);
  const answers = await Promise.all([0, 1, 2, 3, 4, 5].map((index) => submit(index)));
  expect(answers.map(({ status }) => status).toSorted()).toEqual([202, 202, 202, 429, 429, 429]);
  const accepted = answers.findIndex(({ status }) => status === 202);
  expect((await submit(accepted)).body).toEqual(answers[accepted].body);
  expect((await ask("/v1/chat/completions", chat)).status).toBe(429);
  expect((await ask(`${AGENT}/sessions/other/steer`, { input: "Go." })).status).toBe(429);
  expect((await submit(0, as("bo"))).status).toBe(202);

  slow.open();
  await vi.waitFor(async () => expect((await submit(6)).status).toBe(202), 60_000);
});

test("a turn that ends on another machine frees its place", async () => {
  const store = join(folder(), "belay.db");
  const { ask } = await serve([], { store, worker: false }, { auth, limits: { queuedTurns: 1 } });
  const submit = () => ask(`${SESSION}/turns`, { input: "Go." });
  const { turnId } = (await submit()).body;
  expect((await submit()).status).toBe(429);
  await agentOf(() => "ok", { store });
  await ask(`${SESSION}/turns/${turnId}?wait=true`);
  await vi.waitFor(async () => expect((await submit()).status).toBe(202), 60_000);
});

test("open streams are limited, and one that is dropped, or asked for by HEAD, frees its place", async () => {
  const { send } = await serve([], {}, { auth, limits: { streams: 1 } });
  await send(`${SESSION}/events`, undefined, as("ana"), "HEAD");
  const first = await send(`${SESSION}/events`);
  expect([first.status, (await send(`${SESSION}/events`)).status]).toEqual([200, 429]);
  await first.body.cancel();
  await vi.waitFor(async () => expect((await send(`${SESSION}/events`)).status).toBe(200), 60_000);
});

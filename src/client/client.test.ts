import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { expect, test } from "vitest";
import { agentOf, auth, folder, gate, serve, serveAgents, tool } from "../server/serve.fixture.ts";
import { createClient } from "./index.ts";
import { textShown } from "./reader.fixture.ts";

const retry = { baseDelayMs: 1, maxDelayMs: 20 };
const connect = (url, options?) =>
  createClient({ url, token: async () => "ana-key", retry, ...options }).agent("support");

/** A model that says `start`, and the rest once `more` resolves. */
const halting = (more, start = "It sails ") => ({
  id: "halting",
  async generate(_, { emit }) {
    emit({ type: "text", text: start });
    await more;
    emit({ type: "text", text: "on Friday." });
    return { text: `${start}on Friday.` };
  },
});

async function untilEnd(events, onEvent = (_event) => {}) {
  const seen = [];
  for await (const event of events) {
    seen.push(event);
    await onEvent(event);
    if (event.type === "agent_end") break;
  }
  return seen;
}

test("a conversation with an approval, through a trusted key", async () => {
  const { url } = await serve([{ calls: [{ name: "pay" }] }, "Paid."], {
    tools: [tool("pay", () => "ok", { approval: true })],
  });
  const options = { token: "backend-key", userId: "张三" };
  expect((await createClient({ url: `${url}/`, ...options }).info()).user).toBe("张三");
  const agent = connect(url, options);
  const session = agent.session("航次/1");
  const { turnId } = await session.submit("Pay.");
  expect((await session.wait(turnId)).status).toBe("suspended");
  const [request] = await agent.pending();
  await session.respond(request.id, { decision: "approve" });
  expect((await session.wait(turnId)).text).toBe("Paid.");
  await expect(session.respond(request.id, { decision: "approve" })).rejects.toMatchObject({
    code: "not_found",
    status: 404,
  });

  const copy = await session.fork();
  expect((await copy.snapshot()).messages).toEqual((await session.snapshot()).messages);
  await session.delete();
  expect((await agent.sessions()).sessions.map(({ sessionId }) => sessionId)).toEqual([copy.sessionId]);
  const past = [];
  for await (const event of copy.events({ follow: false })) past.push(event);
  expect(textShown(past)).toEqual(["text: Paid."]);
});

test("a submit whose answer is lost is sent again as one turn; an observation, which could double, is not", async () => {
  const { url } = await serve(() => "ok");
  let losses = 2;
  async function lossy(target, init) {
    const response = await fetch(target, init);
    if (losses-- > 0) throw new TypeError("fetch failed");
    return response;
  }
  const session = connect(url, { fetch: lossy }).session("s1");
  await session.wait((await session.submit("Go.")).turnId);
  expect([(await session.snapshot()).messages.length, (await session.status()).queued]).toEqual([2, 0]);
  losses = 1;
  await expect(session.observe("More.")).rejects.toMatchObject({ code: "unreachable" });
});

test("a page that reloads in mid-answer goes on from its snapshot", async () => {
  const more = gate();
  const { url } = await serve([], { model: halting(more.opened) });
  const session = connect(url).session("s1");
  await session.submit("When?");
  for await (const { type } of session.events()) if (type === "text_delta") break;

  const { messages, seq } = await session.snapshot();
  const events = await untilEnd(session.events({ after: seq }), ({ type }) => type === "text_delta" && more.open());
  expect([messages.map(({ content }) => content), textShown(events)]).toEqual([
    ["When?"],
    ["text: It sails on Friday."],
  ]);
});

test.each(["the same agent", "a new process's agent"])(
  "a restart in mid-answer, on %s, loses and repeats nothing",
  async (kind) => {
    const more = gate();
    const store = join(folder(), "belay.db");
    const first = await serve([], { store, model: halting(more.opened) });
    const session = connect(first.url).session("s1");
    const waiting = session.wait((await session.submit("When?")).turnId);

    async function restart() {
      await first.server.close();
      let { agent } = first;
      if (kind !== "the same agent") {
        await agent.close({ drainMs: 0 });
        ({ agent } = await agentOf([], { store, model: halting(more.opened, "She leaves ") }));
      }
      await serveAgents([agent], { auth }, Number(new URL(first.url).port));
    }
    let deltas = 0;
    const connections = [];
    const stream = session.events({ onConnection: (up) => up === connections.at(-1) || connections.push(up) });
    const events = await untilEnd(stream, ({ type }) => type === "text_delta" && (deltas++ ? more.open() : restart()));
    const text = `${kind === "the same agent" ? "It sails" : "She leaves"} on Friday.`;
    expect([textShown(events), (await waiting).text, connections]).toEqual([
      [`text: ${text}`],
      text,
      [true, false, true],
    ]);
  },
);

test("a line that falls silent is opened again", async () => {
  const { url, turn } = await serve(["Friday."]);
  await turn("When?");
  let opened = 0;
  const deadAtFirst = async (target, init) =>
    opened++ ? fetch(target, { ...init, signal: null }) : new Response(new ReadableStream());
  const events = connect(url, { fetch: deadAtFirst, idleTimeoutMs: 200 }).session("s1").events();
  expect(textShown(await untilEnd(events))).toEqual(["text: Friday."]);
});

test("a signal ends the events quietly and rejects a wait; a refused key is not retried", async () => {
  const { url } = await serve(() => new Promise(() => {}));
  const session = connect(url).session("s1");
  const stop = new AbortController();
  const waiting = session.wait((await session.submit("Go.")).turnId, { signal: stop.signal }).catch((error) => error);
  const events = await untilEnd(session.events({ signal: stop.signal }), () => stop.abort("enough"));
  expect([events.length, await waiting]).toEqual([1, "enough"]);
  await expect(untilEnd(connect(url, { token: "wrong" }).session("s1").events())).rejects.toMatchObject({
    code: "unauthorized",
  });
});

test("it bundles for a browser, with nothing of Node's", async () => {
  const entryPoints = [fileURLToPath(new URL("index.ts", import.meta.url))];
  const { outputFiles } = await build({
    entryPoints,
    bundle: true,
    platform: "browser",
    format: "esm",
    minify: true,
    write: false,
  });
  expect(outputFiles[0].text).not.toMatch(/\bBuffer\.|\bprocess\./);
  expect(outputFiles[0].contents.length).toBeLessThan(20_000);
});

test("a session's messages and its running turn can be read in the form of useChat", async () => {
  const more = gate();
  const session = connect((await serve([], { model: halting(more.opened) })).url).session("订单 1");
  expect(await session.uiStream()).toBeUndefined();
  const { turnId } = await session.submit("When?", { messageId: "m1" });
  const stream = await session.uiStream();
  more.open();
  expect(await new Response(stream).text()).toContain("on Friday.");
  expect(await session.uiMessages()).toMatchObject([{ id: "m1" }, { id: turnId, role: "assistant" }]);
  expect(await session.uiMessages({ last: 1 })).toEqual([]);
});

test("a name that cannot be part of a URL rejects, and does not throw", async () => {
  const session = connect("http://127.0.0.1").session("s1");
  await expect(session.signal("..")).rejects.toMatchObject({ code: "invalid_input" });
  await expect(session.feedback("", { score: 1 })).rejects.toMatchObject({ code: "invalid_input" });
});

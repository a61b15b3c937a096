import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { ChannelError, createServer, defineChannel } from "belay-harness/server";
import { scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test } from "vitest";
import { gate, keptLog, react } from "../../test/agents.ts";
import { echo, eventually } from "./serve.fixture.ts";

/** A channel of one's own, whose webhook's body is the message. */
function pager(overrides = {}) {
  const sent = [];
  const kind = defineChannel({
    create: ({ token }, host) => ({
      format: { dialect: "plain", maxLength: 160 },
      check: async () => "pager",
      async webhook({ headers, body }) {
        if (headers.get("x-token") !== token) throw new ChannelError("unauthorized", `It is not ${token}.`);
        await host.receive(JSON.parse(String(body)));
      },
      send: async (chat, { text }) => void sent.push(`${chat.id} ${text}`),
      ...overrides,
    }),
  });
  return { sent, settings: { kind, token: "pager-secret", allow: "*", agent: "agent" } };
}

async function serve(agents, desk, options = {}) {
  const log = keptLog();
  const server = await createServer({ agents, channels: { desk }, logger: log, ...options });
  onTestFinished(() => server.close({ drainMs: 0 }));
  function post(body, { token = "pager-secret", name = "desk" } = {}) {
    const init = { method: "POST", body, headers: { "x-token": token } };
    return server.fetch(new Request(`http://127.0.0.1/v1/channels/${name}`, init)).then(({ status }) => status);
  }
  let count = 0;
  const say = (from, text, chat = { id: from, isGroup: false }) =>
    post(JSON.stringify({ id: String(++count), chat, sender: { id: from }, text, isForBot: true }));
  return { server, log, post, say };
}

test("a channel of one's own is answered by the agent of the first rule that matches", async () => {
  const agents = await Promise.all(
    ["sales", "support"].map((name) => react({ name, model: scriptedModel(() => name) })),
  );
  const { sent, settings } = pager();
  const agent = [
    { chat: "77", user: 1, agent: "support" },
    { user: "1", agent: "sales" },
  ];
  const { say, log } = await serve(agents, { ...settings, agent });
  await say("2", "Hello.");
  await say("1", "Hello.");
  await say("1", "Hello.", { id: "77", isGroup: true });
  await eventually(() => expect(sent.sort()).toEqual(["1 sales", "77 support"]));
  expect(log.lines).toEqual(["No agent rule matches 2 in the chat 2."]);
});

test("a bad webhook is refused by its cause, and no secret reaches the log or undelivered()", async () => {
  const agent = await react({ model: scriptedModel(echo) });
  const send = () => Promise.reject(new ChannelError("rejected", "POST /pager-secret/send failed"));
  const { post, say, log } = await serve([agent], pager({ send }).settings, { maxBodyBytes: 1000 });
  const statuses = [post("{}", { token: "wrong" }), post("{"), post("{}", { name: "other" }), post(" ".repeat(1001))];
  expect(await Promise.all(statuses)).toEqual([401, 400, 404, 413]);
  await say("1", "ship 1");
  await eventually(async () =>
    expect(await agent.undelivered()).toMatchObject([{ error: "POST /[hidden]/send failed" }]),
  );
  expect(log.lines).toEqual(["A webhook was refused: It is not [hidden]."]);
});

test("a user who has no room left is told, and a turn obeys callers.definition", async () => {
  const locks = [];
  const middleware = [{ onStateReady: (_, ctx) => void locks.push(ctx.definitionLocked) }];
  const agent = await react({ model: scriptedModel(echo), middleware });
  const { sent, settings } = pager();
  const { say } = await serve([agent], settings, { limits: { storedBytes: 5000 }, callers: { definition: false } });
  await say("1", "ship 1 ".repeat(1000));
  await say("1", "ship 2");
  await eventually(() => expect(sent.at(-1)).toBe("1 SHIP2 sails"));
  expect([sent.join(), locks]).toEqual([expect.stringContaining("storedBytes"), [true]]);
});

test("a connection that fails is made again, but not after its token is refused", async () => {
  const errors = [new Error("reset"), new Error("reset"), new ChannelError("unauthorized", "Revoked.")];
  const signals = [];
  const connect = ({ signal }) => Promise.reject(errors[signals.push(signal) - 1]);
  const { server, log } = await serve([await react({ model: "fake:fake" })], pager({ connect }).settings);
  await eventually(() =>
    expect(log.lines).toEqual([expect.stringContaining("reset"), expect.stringContaining("Revoked")]),
  );
  await server.close();
  expect(signals.map(({ aborted }) => aborted)).toEqual([true, true, true]);
});

test.each([
  ["has lapsed", false],
  ["is above a later message", true],
])("a draft that %s is removed, and the answer is sent", async (_, isOvertaken) => {
  const goOn = gate();
  async function generate(_, { emit }) {
    emit({ type: "text", text: "Half" });
    await goOn.opened;
    return { text: "Half and half", toolCalls: [], finishReason: "stop" };
  }
  const calls = [];
  const draft = () => ({
    update: async (text) => void calls.push(text),
    finish: () => Promise.reject(new Error(`lapsed after ${calls.push("finish")} calls`)),
    discard: async () => void calls.push("discard"),
  });
  const { sent, settings } = pager({ draft });
  const { say } = await serve([await react({ model: { id: "slow", generate } })], settings);
  await say("1", "Go.");
  await eventually(() => expect(calls).toEqual(["Half"]));
  if (isOvertaken) {
    await say("1", "/new");
    await eventually(() => expect(sent).toHaveLength(1));
  }
  goOn.open();
  await eventually(() => expect(sent.at(-1)).toBe("1 Half and half"));
  expect(calls.filter((call) => !call.startsWith("Half"))).toEqual(isOvertaken ? ["discard"] : ["finish", "discard"]);
});

test("every wrong setting is listed, and no secret is quoted", async () => {
  const channels = {
    "a/b": { kind: "telegram", token: "42:x", agent: "agent", allow: "*" },
    tg: { kind: "telegram", token: "top secret", secert: "x", agent: [{ agent: "nobody" }], allow: ["*"] },
    ding: { kind: "dingtalk", clientId: "id", clientSecret: "secret", agent: "agent", allow: [123] },
    irc: { kind: "irc", agent: "agent", users: { 1: { roles: "manager" } } },
  };
  const error = await createServer({ agents: [await react({ model: "fake:fake" })], channels }).catch((error) => error);
  expect(error.problems.map(({ path }) => path.slice(1).join("."))).toEqual([
    "a/b",
    "tg.agent.0.agent",
    "tg.allow.0",
    "tg.token",
    "tg.secert",
    "ding.allow.0",
    "irc.kind",
    "irc.allow",
    "irc.users.1.roles",
  ]);
  expect(error.message).not.toContain("top secret");
});

/** The code of the built files and the paths of the packages that a server with these channels loads. */
async function loadedWith(channels) {
  const dist = (name) => JSON.stringify(new URL(`../../dist/${name}.js`, import.meta.url));
  const program = `
    const session = new (await import("node:inspector")).Session();
    const { createReActAgent } = await import(${dist("index")});
    const { createServer } = await import(${dist("server")});
    await createServer({ agents: [await createReActAgent({ model: "fake:fake" })], channels: ${JSON.stringify(channels)} });
    const urls = [];
    session.connect();
    session.on("Debugger.scriptParsed", ({ params }) => urls.push(params.url));
    session.post("Debugger.enable");
    process.stdout.write(JSON.stringify(urls), () => process.exit());`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program]);
  const isBuilt = (url) => url.startsWith(new URL("../../dist/", import.meta.url).href);
  return JSON.parse(stdout)
    .map((url) => (isBuilt(url) ? readFileSync(fileURLToPath(url), "utf8") : url))
    .join("\n");
}

test("an adapter that could not work is refused at the start", async () => {
  const { settings } = pager({ format: { dialect: "html" }, webhook: undefined, send: undefined });
  const serving = serve([await react({ model: "fake:fake" })], settings);
  await expect(serving).rejects.toThrow(/channels.desk.*dialect.*maxLength.*send.*webhook.*connect/s);
});

test("a message whose ids are missing or are numbers is not acknowledged", async () => {
  const { post, log } = await serve([await react({ model: "fake:fake" })], pager().settings);
  const message = { id: "1", chat: { id: "7", isGroup: false }, sender: { id: "7" }, text: "Hello." };
  for (const fault of [{ id: undefined }, { sender: { id: 7 } }]) {
    expect(await post(JSON.stringify({ ...message, ...fault }))).toBe(503);
  }
  expect(log.lines[0]).toContain("each as text");
});

test("no code of a channel loads unless it is configured", async () => {
  const marks = ["A webhook was refused", "api.telegram.org", "slack.com", "node_modules/ws/"];
  const desk = { kind: "telegram", token: "42:x", baseURL: "http://127.0.0.1:1", agent: "agent", allow: "*" };
  const loaded = [await loadedWith(undefined), await loadedWith({ desk })];
  expect(loaded.map((code) => marks.filter((mark) => code.includes(mark)))).toEqual([[], marks.slice(0, 2)]);
});

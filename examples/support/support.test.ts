import { cpSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createClient } from "belay-harness/client";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { started, watch } from "../../src/channels/serve.fixture.ts";
import { startTelegram } from "../../src/channels/telegram/stand-in.fixture.ts";
import { belay, eventually, folder, root, startBelay } from "../../src/cli/belay.fixture.ts";
import { mockProvider, wireText } from "../../test/mock-provider.ts";

const [CUSTOMER, NORTH_MANAGER, SOUTH_MANAGER] = ["1001", "2001", "2002"];
const ORDER = { number: "A-1042", postcode: "200120" };
const KEYS = ["NORTH_SITE_KEY", "SOUTH_SITE_KEY", "NORTH_OPERATOR_KEY", "SOUTH_OPERATOR_KEY"];
const keyOf = (name) => `${name}-0123456789abcdef`;
const call = (name, args) => ({ calls: [{ name, args }] });

/** The model: the reply of the first pattern that its newest input matches. Other input is repeated. */
const SCRIPT = [
  [/Can I return/, call("knowledge_search", { query: "return an item" })],
  [/<attachment.*A-1042/s, call("look_up_order", ORDER)],
  [/Refund my kettle|"item":"Kettle"/, call("refund", { ...ORDER, usd: 80, reason: "It arrived broken." })],
  [/Most of it/, call("refund", { number: "a 1042", postcode: "200 120", usd: 79.9, reason: "A dent." })],
  [/The rest/, call("refund", { ...ORDER, usd: 0.1, reason: "A dent." })],
  [/Refunded \$80/, call("follow_up", { input: "Ask about the money.", at: "+5d" })],
  [/A person, please/, call("call_colleague", { reason: "They asked for one." })],
  [/Write a novel/, { text: "A novel.", usage: { prompt_tokens: 1000, completion_tokens: 250_000 } }],
];

function reply({ messages }) {
  const newest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const text = newest.flatMap(({ role, content }) => (role === "system" ? [] : wireText(content))).join("\n");
  return SCRIPT.find(([pattern]) => pattern.test(text))?.[1] ?? `HEARD ${text.slice(-1000)}`;
}

/** A copy of the example, set up as its README says, with stand-ins for Telegram and the model. */
async function openDesk() {
  const [north, south] = [await started(startTelegram("polling")), await started(startTelegram("polling"))];
  const model = await mockProvider(reply);
  const cwd = folder();
  cpSync(join(root, "examples/support"), cwd, { recursive: true, filter: (path) => !/\.(belay|env)$/.test(path) });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(root, join(cwd, "node_modules/belay-harness"));
  symlinkSync(join(root, "node_modules/zod"), join(cwd, "node_modules/zod"));
  const yaml = readFileSync(join(cwd, "belay.yaml"), "utf8");
  const config = parse(yaml.replace("NORTH_MANAGER_ID", NORTH_MANAGER).replace("SOUTH_MANAGER_ID", SOUTH_MANAGER));
  config.channels.north.baseURL = north.settings.baseURL;
  config.channels.south.baseURL = south.settings.baseURL;
  // $1,000 for a million tokens out, so that one novel uses up a shop's month.
  config.agents.support.model = { ...model.model, price: { input: 0, output: 1000 } };
  writeFileSync(join(cwd, "belay.yaml"), stringify(config));
  const env = {
    ...Object.fromEntries(KEYS.map((name) => [name, keyOf(name)])),
    NORTH_BOT_TOKEN: north.settings.token,
    SOUTH_BOT_TOKEN: south.settings.token,
  };

  async function serve() {
    const { child, done, printed } = startBelay(["serve", "--port", "0"], { cwd, env });
    const url = await printed(/http:\S+(?=\n)/);
    const as = (key, userId?) => createClient({ url, token: keyOf(key), userId }).agent("support");
    return { as, kill: () => child.kill("SIGKILL") && done };
  }

  function refunds() {
    const ledger = join(cwd, ".belay/refunds.jsonl");
    const lines = existsSync(ledger) ? readFileSync(ledger, "utf8").trim().split("\n") : [];
    return lines.map((line) => JSON.parse(line));
  }

  return { north, south, model, cwd, env, serve, refunds };
}

const ask = async (session, text) => session.wait((await session.submit(text)).turnId);

test("a manager approves a refund in Telegram while the customer keeps talking, across a kill", async () => {
  const { north, south, model, cwd, serve, refunds } = await openDesk();
  const { say, shows, showing } = watch(north);
  const first = await serve();
  const file = { name: "invoice.txt", data: readFileSync(join(cwd, "invoice.txt")) };
  await say({ from: CUSTOMER, text: "It arrived broken. Call me on 13800138000.", file });
  const request = await shows('"usd":80', NORTH_MANAGER);
  await say({ from: CUSTOMER, text: "no" });
  await eventually(() => expect(showing("HEARD", CUSTOMER).at(-1).text).toMatch(/\bno$/));
  await say({ from: CUSTOMER, text: "approve" });
  await shows("Only another person", CUSTOMER);
  expect(refunds()).toEqual([]);

  await first.kill();
  const { as } = await serve();
  await north.press(NORTH_MANAGER, request, request.buttons[0])();
  await shows("Approved.", NORTH_MANAGER);
  const site = as("NORTH_SITE_KEY", `north:${CUSTOMER}`);
  const [{ sessionId }] = (await site.sessions()).sessions;
  await eventually(async () => expect(await site.session(sessionId).scheduled()).toHaveLength(1));
  expect(refunds()).toMatchObject([{ shop: "north", number: "A-1042", usd: 80 }]);
  const { audit } = await as("NORTH_OPERATOR_KEY").admin.audit();
  expect(audit).toContainEqual(expect.objectContaining({ action: "approve", actor: "north-manager" }));
  expect(south.shown).toEqual([]);
  const sent = JSON.stringify(model.requests);
  expect(sent).toContain("Call me on [phone]");
  expect(sent).not.toMatch(/13800138000|555 0142/);
}, 180_000);

test("a web site gets sources and refunds, and each shop has its own orders, operator and cap", async () => {
  const { north, south, serve, refunds } = await openDesk();
  const { as } = await serve();
  const ana = as("NORTH_SITE_KEY", "north-17").session("help");
  const bo = as("SOUTH_SITE_KEY", "south-4").session("help");
  expect((await ask(ana, "Can I return a kettle?")).sources).toContainEqual({ path: "knowledge/refunds.md" });

  await ask(bo, "Refund my kettle.");
  await eventually(async () => expect(JSON.stringify(await bo.snapshot())).toContain("has no order A-1042"));
  await ask(ana, "Refund my kettle.");
  await watch(north).shows("A request from north-17", NORTH_MANAGER);
  await watch(north).say({ from: NORTH_MANAGER, text: "approve" });
  await eventually(async () => expect(await ana.scheduled()).toHaveLength(1));
  expect([refunds().length, south.shown]).toEqual([1, []]);

  await watch(south).say({ from: CUSTOMER, text: "A person, please." });
  await watch(south).shows("A colleague will answer", CUSTOMER);
  const operator = as("SOUTH_OPERATOR_KEY").admin;
  const { sessions } = await operator.sessions({ waiting: true });
  expect(sessions).toMatchObject([{ userId: `south:${CUSTOMER}`, handedOff: true }]);
  await operator.session(sessions[0].userId, sessions[0].sessionId).say("How can I help?");
  await watch(south).shows("How can I help?", CUSTOMER);
  await expect(operator.session("north-17", "help").snapshot()).rejects.toMatchObject({ status: 404 });

  await ask(bo, "Write a novel.");
  await watch(south).say({ from: "1002", text: "Hello." });
  await watch(south).shows("quota is used up", "1002");
  expect((await ask(ana, "Hello.")).text).toContain("Hello.");
  expect(await operator.usage({ by: ["tenant"] })).toMatchObject([{ tenant: "south" }]);
}, 180_000);

test("an order is found as people type it, and is refunded to the last cent", async () => {
  const { north, serve, refunds } = await openDesk();
  const { say, shows } = watch(north);
  await serve();
  for (const [text, usd] of Object.entries({ "Most of it.": 79.9, "The rest.": 0.1 })) {
    await say({ from: CUSTOMER, text });
    await shows(`"usd":${usd}`, NORTH_MANAGER);
    await say({ from: NORTH_MANAGER, text: "approve" });
    await shows(`Refunded $${usd}`, CUSTOMER);
  }
  expect(refunds()).toMatchObject([79.9, 0.1].map((usd) => ({ number: "A-1042", usd })));
}, 180_000);

test("belay doctor finds nothing wrong, except a manager's id that is not a number", async () => {
  const { cwd, env } = await openDesk();
  const { code, stdout } = await belay(["doctor"], { cwd, env });
  expect([code, stdout]).toEqual([0, expect.stringContaining("refund waits for the role manager")]);
  expect(stdout).not.toContain("matches nobody");
  const yaml = readFileSync(join(cwd, "belay.yaml"), "utf8");
  writeFileSync(join(cwd, "belay.yaml"), yaml.replace(`"${NORTH_MANAGER}"`, '"@li"'));
  expect((await belay(["doctor"], { cwd, env })).stdout).toMatch(/warn +channel north: "@li" matches nobody/);
});

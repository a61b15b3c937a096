import { remoteAuth } from "belay-harness/plugins";
import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, call, collect, gate, harness, keptLog, react, said, tool, workflow } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { openStore } from "../../stores/open.ts";
import { KEY } from "./provider.fixture.ts";

const NEW_KEY = "n".repeat(32);
const SECRET = 'night/"ingale" 夜莺';
const keeper = (key, rest = {}) => react({ model: scriptedModel([]), credentials: { key }, ...rest });
const scopeOf = (userId) => ({ agent: "agent", userId, area: "belay:credentials" });

onEachStore((newStore) => {
  test("a credential is its user's alone, moves to a new key, and is erased with its user", async () => {
    const store = await newStore();
    const before = await keeper(KEY, { store });
    for (const userId of ["ana", "bo", undefined])
      await before.credentials({ userId }).set("邮箱", `${userId} ${SECRET}`);
    expect(await before.credentials({ userId: "cy" }).get("邮箱")).toBeUndefined();

    const logger = keptLog();
    const after = await keeper(NEW_KEY, { store, logger });
    await expect(after.credentials(ana).get("邮箱")).rejects.toThrow(/"邮箱" cannot be decrypted.*credentials\.key/);
    await after.maintain();
    expect(logger.lines).toEqual([expect.stringContaining("No key decrypts 3")]);

    await (await keeper([NEW_KEY, KEY], { store })).maintain();
    for (const userId of ["ana", "bo", undefined])
      expect(await after.credentials({ userId }).get("邮箱")).toBe(`${userId} ${SECRET}`);
    await after.eraseUser("ana");
    expect([await after.credentials(ana).list(), await after.credentials({ userId: "bo" }).list()]).toEqual([
      [],
      ["邮箱"],
    ]);
  });
});

test("stored bytes do not hold the value, and cannot be moved to another user or name", async () => {
  const store = await openStore("memory", { logger: keptLog() });
  const agent = await keeper(KEY, { store });
  await agent.credentials(ana).set("crm", SECRET);
  const { data } = await store.files.get(scopeOf("ana"), "crm");
  expect(Buffer.from(data).toString()).not.toContain("ingale");
  for (const [userId, name] of [
    ["bo", "crm"],
    ["ana", "mail"],
  ]) {
    await store.files.put(scopeOf(userId), name, data);
    await expect(agent.credentials({ userId }).get(name)).rejects.toThrow("cannot be decrypted");
  }
});

test("wrong keys, names and values are refused, and not quoted", async () => {
  await expect(keeper("tooshort")).rejects.toThrow(/credentials\.key must be text of at least 32 characters; make/);
  await expect(keeper([])).rejects.toThrow("credentials.key");
  await expect((await react({ model: scriptedModel([]) })).credentials(ana).list()).rejects.toThrow("credentials.key");
  const hers = (await keeper(KEY)).credentials(ana);
  for (const [name, value] of [
    ["oauth:crm", "x"],
    [".client/x", "x"],
    ["", "x"],
    ["crm", " "],
    ["crm", 7],
  ])
    await expect(hers.set(name, value)).rejects.toMatchObject({ code: "invalid_input" });
  expect(await hers.list()).toEqual([]);
});

test("a server that needs credentials is refused at the start if the agent keeps none", async () => {
  const create = (crm, credentials?) =>
    harness({
      model: scriptedModel([]),
      credentials,
      mcp: { servers: { crm: { url: "http://127.0.0.1:1", ...crm } } },
    });
  await expect(create({ oauth: true }, { key: KEY })).rejects.toThrow(
    "mcp.servers.crm.oauth needs credentials.redirectUrl",
  );
  await expect(create({ headers: { Key: `$\{credential:crm}` } })).rejects.toThrow(/crm\.headers .*credentials\.key/);
});

test("a value that a turn has read is hidden in results, errors, progress, events and steps", async () => {
  const echo = tool("echo", async (_, ctx) => {
    const secret = await ctx.credentials.get("crm");
    ctx.progress(secret);
    ctx.emit("seen", { secret });
    return { secret, query: encodeURIComponent(secret) };
  });
  const fail = tool("fail", async (_, ctx) => Promise.reject(new Error(await ctx.credentials.get("crm"))));
  const steps = workflow("steps", (_, flow) => flow.step("read", () => flow.credentials.get("crm")));
  const model = scriptedModel([call("echo"), call("fail"), call("steps"), "Done."]);
  const agent = await keeper(KEY, { model, tools: [echo, fail, steps] });
  await agent.credentials(ana).set("crm", SECRET);
  const events = await collect(agent.streamEvents("Go", ana));
  expect(said(model.requests.at(-1), "tool")).toEqual([
    '{"secret":"[hidden]","query":"[hidden]"}',
    "fail failed: [hidden]",
    "[hidden]",
  ]);
  expect(JSON.stringify([events, await collect(agent.session(ana).export())])).not.toContain("ingale");

  const locals = async (ctx) => Promise.reject(new Error(await ctx.credentials.get("crm")));
  await expect(agent.with({ locals }).call("Go", ana)).rejects.toThrow("The turn failed: [hidden]");
});

test("a value that a turn has read is hidden in its warnings", async () => {
  const logger = keptLog();
  const load = async (ctx) => Promise.reject(new Error(await ctx.credentials.get("crm")));
  const agent = await keeper(KEY, { model: scriptedModel(["Done."]), contextSources: [{ name: "crm", load }], logger });
  await agent.credentials(ana).set("crm", SECRET);
  await agent.call("Go", ana);
  expect(logger.lines).toEqual([expect.stringContaining("[hidden]")]);
});

test("a tool that outlives its erased user stores nothing", async () => {
  const [started, erased, stored] = [gate(), gate(), gate()];
  const keep = tool("keep", async (_, { credentials }) => {
    started.open();
    await erased.opened;
    stored.open(await credentials.set("crm", SECRET).catch(({ code }) => code));
  });
  const agent = await keeper(KEY, { model: scriptedModel([call("keep")]), tools: [keep] });
  await agent.session(ana).submit("Go");
  await started.opened;
  await agent.eraseUser("ana");
  erased.open();
  expect([await stored.opened, await agent.credentials(ana).list()]).toEqual(["conflict", []]);
});

test("headers take the user's credential as text, and a user who lacks it sends nothing", async () => {
  const crm = remoteAuth({ name: "crm", url: "http://127.0.0.1:1", headers: { Key: `Token $\{credential:crm}` } });
  const agent = await keeper(KEY);
  const sent = [];
  async function send() {
    const access = await crm.forUser({ credentials: agent.credentials(ana) });
    await access.send(async (headers) => new Response(String(sent.push(headers))));
  }
  await expect(send()).rejects.toThrow('crm needs the credential "crm"');
  await agent.credentials(ana).set("crm", "a\r\nHost: b");
  await expect(send()).rejects.toThrow("The header Key of crm has a line break");
  await agent.credentials(ana).set("crm", "a$&b\n");
  await send();
  expect(sent).toEqual([{ Key: "Token a$&b" }]);
});

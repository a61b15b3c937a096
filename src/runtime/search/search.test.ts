import { scriptedModel } from "belay-harness/testing";
import { describe, expect, test } from "vitest";
import { ana, byHistory, call, harness, react, said, tool } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";

const DOCS = { userId: "ana", name: "docs" };
const document = (name, ...texts) => ({ name, version: "1", passages: texts.map((text) => ({ text })) });
const many = (count, text) => Array.from({ length: count }, (_, n) => text(n));
const messages = (texts) => texts.map((content) => ({ role: "user", content }));

async function open(options = {}) {
  let indexes;
  const plugin = {
    name: "probe",
    start(host) {
      indexes = host.indexes;
    },
  };
  const agent = await react({ model: "fake:fake", plugins: [plugin], ...options });
  const find = async (query, names = [DOCS]) => (await indexes.search(query, names)).map(({ document }) => document);
  const sessions = async (query, more?) =>
    (await agent.search(query, { userId: "ana", order: "relevance", ...more })).map(({ sessionId }) => sessionId);
  return { agent, indexes, find, sessions };
}

onEachStore((newStore) => {
  test("stems, prefixes, parts of identifiers and Chinese are found, in the caller's sessions only", async () => {
    const { agent, sessions } = await open({ store: await newStore() });
    const texts = { a: "Two invoices are shipping.", b: "Box MSCU1234567 is late", c: "翔云轮周五从上海出发" };
    for (const [sessionId, text] of Object.entries(texts)) await agent.observe(text, { ...ana, sessionId });
    await agent.observe(Object.values(texts).join(" "), { userId: "bo", sessionId: "theirs" });
    await agent.maintain();
    const found = { invoice: "a", shippi: "a", 1234567: "b", mscu123: "b", 上海: "c", 云: "c", "'late' OR (x*": "b" };
    for (const [query, sessionId] of Object.entries(found)) expect(await sessions(query), query).toEqual([sessionId]);
    await agent.session({ ...ana, sessionId: "a" }).delete();
    expect([await sessions("invoice"), await sessions("海上"), await sessions(" ")]).toEqual([[], [], []]);
  });

  test("an old passage is found among thousands that have each of its words", async () => {
    const { indexes, find } = await open({ store: await newStore() });
    const filler = many(2400, (n) => `${n % 2 ? "berth" : "crane"} notice`);
    await indexes.open(DOCS).put([document("both", "berth crane"), document("filler", ...filler)]);
    expect((await find("crane berth"))[0]).toBe("both");
  });

  test("another user's documents change no score, and an erased user's turn can index nothing", async () => {
    const { agent, indexes, find } = await open({ store: await newStore() });
    await agent.observe("Hello.", ana);
    const index = indexes.open(DOCS, ana);
    await index.put([document("a", "berth fee"), document("b", "crane fee")]);
    const before = await indexes.search("berth crane", [DOCS]);
    await indexes.open({ ...DOCS, userId: "bo" }).put([document("c", ...many(20, () => "berth"))]);
    expect(await indexes.search("berth crane", [DOCS])).toEqual(before);
    await agent.eraseUser("ana");
    await expect(index.put([document("a", "berth")])).rejects.toMatchObject({ code: "conflict" });
    expect(await find("berth")).toEqual([]);
  });
});

test("shared and own indexes are ranked together, and a session's index goes with it", async () => {
  const { agent, indexes, find } = await open();
  const names = [{ name: "docs" }, { ...ana, name: "docs" }];
  await indexes.open(names[0]).put([document("shared", "berth fees"), document("other", "crane fees")]);
  await indexes.open(names[1]).put([document("own", "night berth fees")]);
  expect(await find("night berth", names)).toEqual(["own", "shared"]);
  await agent.session(ana).delete();
  expect(await find("night berth", names)).toEqual(["shared"]);
});

test("a long session does not push the others out", async () => {
  const { agent, sessions } = await open();
  await agent.observe("We spoke of an invoice, among many other things.", { ...ana, sessionId: "short" });
  await agent.observe(messages(many(1500, (n) => `Invoice, invoice ${n}`)), { ...ana, sessionId: "long" });
  expect(await sessions("invoice", { perSession: 2 })).toEqual(["long", "long", "short"]);
});

test("searches at once index each message once", async () => {
  const { agent, sessions } = await open();
  for (const n of many(70, String)) await agent.observe(`Berth ${n}`, ana);
  const results = await Promise.all(many(3, () => sessions("berth", { limit: 200 })));
  expect(results.map(({ length }) => length)).toEqual([70, 70, 70]);
});

test("a store with no passages still searches sessions and plugins' indexes", async () => {
  const { agent, indexes, find, sessions } = await open({ store: { ...createMemoryStore(), passages: undefined } });
  await agent.observe("The pilots' strike ends.", { ...ana, sessionId: "best" });
  await agent.observe("A pilot came aboard at noon.", { ...ana, sessionId: "weak" });
  expect(await sessions("pilot strike")).toEqual(["best", "weak"]);
  expect(await sessions("pilot strike", { order: "newest" })).toEqual(["best"]);
  await indexes.open(DOCS).put([document("a", "berth")]);
  expect(await find("berths")).toEqual(["a"]);
  await agent.eraseUser("ana");
  expect(await find("berths")).toEqual([]);
});

describe("session_search", () => {
  async function searcher(query, toolCall = call("session_search", { query })) {
    const model = scriptedModel(byHistory([toolCall, "Done."]));
    const agent = await harness({ model, tools: [tool("unused", () => "")] });
    async function ask(sessionId) {
      await agent.call(query, { ...ana, sessionId });
      return said(model.requests.at(-1), "tool")[0];
    }
    return { agent, ask };
  }

  test("shows the answer beside a match, and neither the question nor earlier searches", async () => {
    const query = "one two three four five six seven eight hamburg";
    const { agent, ask } = await searcher(query, call("use_tool", { name: "session_search", args: { query } }));
    await agent.observe(messages(["When do we reach Hamburg?", "On Friday at dawn."]), ana);
    expect((await ask("first")).split("\n")).toEqual([expect.stringMatching(/Hamburg/), expect.stringMatching(/dawn/)]);
    expect((await ask("second")).match(/reach Hamburg/g)).toHaveLength(1);
  });

  test("shows the part of a long message that matches best", async () => {
    const { agent, ask } = await searcher("reefer alarm");
    const filler = "Nothing happened on deck. ".repeat(20);
    await agent.observe(`A reefer came. ${filler} The reefer alarm rang. ${filler.repeat(9)}`, ana);
    expect(await ask("later")).toMatch(/^[^\n]*The reefer alarm rang[^\n]*$/);
  });
});

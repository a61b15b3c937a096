import { randomBytes } from "node:crypto";
import { scriptedModel } from "belay-harness/testing";
import { describe, expect, onTestFinished, test } from "vitest";
import { ana, call, calls, collect, gate, keptLog, nextEvent, react, said, tool } from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";
import { openStore } from "../../stores/open.ts";
import { PAGE_BYTES, yieldToOthers } from "./pages.ts";

/** A store that was written before `maxBytes` and `after` existed. */
function storeWithoutPages() {
  const store = createMemoryStore();
  return {
    ...store,
    append: undefined,
    inbox: (key) => store.inbox(key),
    read: (key, { after, limit }) => store.read(key, { after, limit }),
  };
}

/** The store, and the size of each result of its `read` and `inbox`. */
async function weighed(open) {
  const opened = await open();
  const store = typeof opened === "string" ? await openStore(opened, { logger: keptLog() }) : opened;
  onTestFinished(() => store.close());
  const sizes = { read: [], inbox: [] };
  const weigh =
    (name) =>
    async (...args) => {
      const rows = await store[name](...args);
      sizes[name].push(sum(rows.map(({ data }) => data.length)));
      return rows;
    };
  return { store: { ...store, read: weigh("read"), inbox: weigh("inbox") }, sizes };
}

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const always = (text) => ({ id: "fixed", generate: async () => ({ text }) });
const asking = (agent) => nextEvent(agent, ({ type }) => type === "model_call_start");
const imagesIn = (messages) =>
  messages.flatMap(({ content }) => [content].flat().filter(({ type }) => type === "image"));
const imageFiles = (store) => store.files.list({ agent: "agent", userId: "ana", area: "belay:images" }, "");

function photo(bytes = 5000) {
  const jpeg = Buffer.concat([Buffer.from([255, 216, 255]), randomBytes(bytes), Buffer.from([255, 217])]);
  return { type: "image", url: `data:image/jpeg;base64,${jpeg.toString("base64")}` };
}

function storeTests(open) {
  test("the last messages, and the streamed ones, are those of the transcript", async () => {
    const { store } = await weighed(open);
    const second = gate();
    const slow = tool("slow", () => second.opened.then(() => "s".repeat(PAGE_BYTES)), { effect: "read" });
    const quick = tool("quick", () => void setImmediate(second.open), { effect: "read" });
    const step = calls(call("slow"), call("quick"), call("quick"));
    const agent = await react({ store, model: scriptedModel([step, step, "Done."]), tools: [slow, quick] });
    await agent.call("Go.", ana);
    const session = agent.session(ana);
    const whole = await session.snapshot();
    expect(whole.messages).toHaveLength(10);
    for (let last = 0; last <= 11; last++) {
      const turns = last >= 10 ? whole.turns : [];
      expect(await session.snapshot({ last })).toEqual({
        ...whole,
        turns,
        messages: last ? whole.messages.slice(-last) : [],
      });
    }
    expect(await collect(session.messages())).toEqual(whole.messages);
    expect(await collect(session.messages({ upTo: 1 }))).toEqual(whole.messages.slice(0, 1));
    await expect(session.snapshot({ last: -1 })).rejects.toMatchObject({ code: "invalid_input" });
  });

  test("large queued input runs whole and in order, and an interrupt behind it is seen", async () => {
    const { store } = await weighed(open);
    const model = scriptedModel([gate().opened, "a", "b", "c"]);
    const agent = await react({ store, model });
    const session = agent.session(ana);
    const [, first] = await Promise.all([asking(agent), session.submit("Hang.")]);
    const inputs = ["a", "b", "c"].map((letter) => letter.repeat(2 * PAGE_BYTES));
    const turns = [];
    for (const input of inputs) turns.push(await session.submit(input, { instructions: `Say ${input[0]}.` }));
    expect((await session.status()).queued).toBe(3);
    await session.interrupt(first.turnId);
    expect((await session.wait(turns[2].turnId)).text).toBe("c");
    expect(said({ messages: await session.transcript() }, "user")).toEqual(["Hang.", ...inputs]);
    expect(JSON.stringify(model.requests.at(-1))).toContain("Say c.");
  });

  test("an image is stored once, reaches the model, survives copies, and goes with its session", async () => {
    const { store, sizes } = await weighed(open);
    const [mine, tools] = [photo(), photo()];
    const rewrite = { name: "rewrite", beforeStep: (step) => step.compact([...step.messages]) };
    const options = { store, tools: [tool("snap", () => [tools], { effect: "read" })], plugins: [rewrite] };
    await (await react({ ...options, model: scriptedModel([call("snap"), "Seen."]) })).call([mine], ana);
    const model = scriptedModel(["Again."]);
    const agent = await react({ ...options, model });
    await agent.call("And now?", ana);
    expect(imagesIn(model.requests[0].messages)).toEqual([mine, tools]);
    expect(await imageFiles(store)).toHaveLength(2);

    const session = agent.session(ana);
    sizes.read.length = 0;
    expect(imagesIn(await collect(session.messages({ images: false }))).map(({ url }) => url)).toEqual(["", ""]);
    expect(sum(sizes.read)).toBeLessThan(mine.url.length);

    const fork = await session.fork({ sessionId: "fork" });
    const lines = await collect(session.export());
    await session.delete();
    expect(await imageFiles(store)).toHaveLength(2);
    await expect(agent.import(lines.slice(0, -1), ana)).rejects.toMatchObject({ code: "invalid_input" });
    expect(await imageFiles(store)).toHaveLength(2);
    for (const copy of [fork, await agent.import(lines, ana)]) {
      const events = await collect(copy.events({ follow: false }));
      const { seq } = events.findLast((event) => event.seq);
      expect(imagesIn(await copy.transcript())).toEqual([mine, tools]);
      expect(imagesIn(await collect(copy.messages()))).toEqual([mine, tools]);
      expect(imagesIn((await copy.request(seq)).messages)).toEqual([mine, tools]);
      expect(imagesIn(events.flatMap((event) => event.input ?? (event.content ? event : [])))).toEqual([mine, tools]);
    }
    await agent.eraseUser("ana");
    expect(await imageFiles(store)).toEqual([]);
  });
}

onEachStore(storeTests);
describe("a store without pages", () => storeTests(storeWithoutPages));

test("a log that holds its images inline opens", async () => {
  const [store, image] = [createMemoryStore(), photo()];
  const facts = [{ type: "messages", as: "observed", messages: [{ role: "user", content: [image] }] }];
  const entries = [{ seq: 1, data: JSON.stringify({ at: 1, turnId: "", facts }) }];
  await store.create({ agent: "agent", ...ana }, { entries, summary: { title: "", state: "idle", pending: 0 } });
  const model = scriptedModel(["Seen."]);
  await (await react({ store, model })).call("Look.", ana);
  expect(imagesIn(model.requests[0].messages)).toEqual([image]);
});

test("steering in mid-turn is read from the store at most twice, and all of it reaches the model", async () => {
  const { store, sizes } = await weighed(createMemoryStore);
  const slow = gate();
  const model = scriptedModel([slow.opened, "Done."]);
  const agent = await react({ store, model });
  const session = agent.session(ana);
  const [, { turnId }] = await Promise.all([asking(agent), session.submit("Go.")]);
  const steers = Array.from({ length: 300 }, (_, at) => `${at} ${"x".repeat(1000)}`);
  for (const steer of steers) await session.steer(steer);
  slow.open("Wait.");
  await nextEvent(agent, ({ type }) => type === "agent_end");
  expect(sum(sizes.inbox)).toBeLessThan(2.5 * 300 * 1000);
  expect(said(model.requests[1], "user")).toEqual(["Go.", ...steers]);
  expect((await session.wait(turnId)).text).toBe("Done.");
});

test("steering of a suspended turn is read from the store a few times at most, and reaches the model", async () => {
  const { store, sizes } = await weighed(createMemoryStore);
  const model = scriptedModel([call("send"), "Done."]);
  const agent = await react({ store, model, tools: [tool("send", () => "sent", { approval: true })] });
  const session = agent.session(ana);
  const { pending, turnId } = await agent.call("Go.", ana);
  const steers = Array.from({ length: 50 }, (_, at) => `${at} ${"x".repeat(1000)}`);
  for (const steer of steers) {
    await session.steer(steer);
    await new Promise(setImmediate);
  }
  expect(sum(sizes.inbox)).toBeLessThan(3 * 50 * 1000);
  await session.respond(pending[0].id, { decision: "approve" });
  expect((await session.wait(turnId)).text).toBe("Done.");
  expect(said(model.requests[1], "user")).toEqual(["Go.", ...steers]);
});

test("in a long session, a stopped reader and the newest messages cost about a page, and long reads yield", async () => {
  const { store, sizes } = await weighed(createMemoryStore);
  const agent = await react({ store, model: always("ok") });
  for (let i = 0; i < 330; i++) await agent.observe("word ".repeat(2000), ana);
  const session = agent.session(ana);
  const stopAtFirst = async (iterable) => {
    for await (const _ of iterable) return;
  };
  for (const read of [
    () => session.snapshot({ last: 2 }),
    () => stopAtFirst(session.events()),
    () => stopAtFirst(session.messages()),
  ]) {
    sizes.read.length = 0;
    await read();
    expect(sum(sizes.read)).toBeLessThan(2 * PAGE_BYTES);
  }
  const longReads = [
    () => session.transcript(),
    () => collect(session.export()),
    () => collect(session.events({ follow: false })),
    () => session.fork({ sessionId: "copy" }),
    () => agent.search("word", { userId: "ana" }),
  ];
  for (const read of longReads) {
    let othersRan = false;
    setImmediate(() => (othersRan = true));
    await read();
    expect(othersRan).toBe(true);
  }
});

test("the context keeps the newest images and text that fit, the same in every process", async () => {
  const store = createMemoryStore();
  const model = scriptedModel(Array(8).fill("Seen."));
  const agent = await react({ store, model });
  const photos = Array.from({ length: 8 }, () => photo(3_000_000));
  for (const each of photos) await agent.call([each], ana);
  const sent = model.requests.at(-1).messages;
  expect(imagesIn(sent).map(({ url }) => photos.findIndex((each) => each.url === url))).toEqual([4, 5, 6, 7]);
  expect(sent[0].content[0].text).toMatch(/An image was left out/);
  const { messages } = await agent.session(ana).state();
  expect(imagesIn(messages)).toHaveLength(4);

  const ids = { sessionId: "text" };
  for (const letter of "abc") await agent.observe(letter.repeat(10_000_000), ids);
  const context = (await agent.session(ids).state()).messages;
  expect(context.map(({ content }) => content.slice(0, 6))).toEqual(["[Older", "cccccc"]);
});

test("a user's long read does not wait behind all of another user's", async () => {
  const store = createMemoryStore();
  const order = [];
  const read = (userId) =>
    yieldToOthers(store, { agent: "agent", userId, sessionId: "s" }).then(() => order.push(userId));
  await Promise.all(["ana", "ana", "ana", "bo"].map(read));
  expect(order).toEqual(["ana", "bo", "ana", "ana"]);
});

import { expect, test } from "vitest";
import {
  ana,
  call,
  collect,
  gate,
  harness,
  never,
  nextEvent,
  react,
  said,
  tool,
  workflow,
} from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";
import { record } from "../../testing/replay/record.fixture.ts";
import { scriptedModel } from "../../testing/scripted-model.ts";

const turn = async (session, input) => session.wait((await session.submit(input)).turnId);
const texts = (messages) => messages.map(({ content }) => content);
const numbered = () => scriptedModel((_, index) => `answer ${index}`);

onEachStore((newStore) => {
  test("every reader skips what was rewound, on another node and in a copy", async () => {
    const [store, model] = [await newStore(), numbered()];
    const agent = await react({ store, model });
    const session = agent.session(ana);
    const far = (await react({ store, model, worker: false })).session(ana);
    const first = await turn(session, "tea");
    const second = await turn(session, "opium");
    const third = await turn(session, "silk");
    await session.feedback(first.turnId, { score: 1 });
    expect(await agent.search("opium", { userId: "ana" })).toHaveLength(1);
    await session.rewind({ beforeTurn: third.turnId });
    await turn(session, "more opium");
    await far.rewind({ beforeTurn: second.turnId });
    const last = await turn(session, "rice");

    expect(texts(model.requests[4].messages)).toEqual(["tea", "answer 0", "rice"]);
    for (const each of [far, await session.fork({ sessionId: "s2" })]) {
      expect(texts(await collect(each.messages()))).toEqual(["tea", "answer 0", "rice", "answer 4"]);
    }
    expect(await far.snapshot({ last: 3 })).toMatchObject({
      messages: [{ content: "answer 0" }, {}, {}],
      turns: [{ turnId: last.turnId, from: 1, status: "completed" }],
    });
    expect((await far.snapshot()).turns[0].feedback).toEqual({ score: 1 });
    for (const order of ["newest", "relevance"])
      expect(await agent.search("opium", { userId: "ana", order })).toEqual([]);
    await expect(session.fork({ atTurn: second.turnId })).rejects.toMatchObject({ code: "not_found" });
    await expect(session.rewind({ beforeTurn: third.turnId })).rejects.toMatchObject({ code: "not_found" });
  });

  test("another node withdraws unread input in the middle of a model call", async () => {
    const [store, slow] = [await newStore(), gate()];
    const model = scriptedModel([slow.opened.then(() => "By sea."), "By rail."]);
    await react({ store, model });
    const session = (await react({ store, model, worker: false })).session(ana);
    const { turnId } = await session.submit("Plan.");
    await expect.poll(() => model.requests.length, { timeout: 10_000 }).toBe(1);
    for (const _ of [1, 2]) await session.steer("Avoid Suez.", { requestId: "r1" });
    await session.submit("Book Panama.", { messageId: "m1" });
    const { queued } = await session.snapshot({ last: 0 });
    expect(queued).toMatchObject([{ input: [{ content: "Avoid Suez." }] }, { messageId: "m1" }]);
    await expect(session.rewind({ beforeTurn: turnId })).rejects.toMatchObject({ code: "conflict" });
    await session.withdraw(queued[1].id);
    slow.open();
    await session.wait(turnId);
    await expect(session.withdraw(queued[0].id)).rejects.toMatchObject({ code: "not_found" });
    expect((await collect(session.export())).join()).not.toContain("Panama");
  });
});

test("values and the title go back, but usage and untrusted do not", async () => {
  const set = tool("set", ({ name, value }, ctx) => ctx.values.set(name, value), { effect: "read" });
  const [a1, a2, b] = [
    ["a", 1],
    ["a", 2],
    ["b", 3],
  ].map(([name, value]) => call("set", { name, value }));
  const agent = await react({ model: scriptedModel([a1, "ok", a2, b, "ok"]), tools: [set] });
  const session = agent.session(ana);
  const first = await turn(session, "One.");
  const { turnId } = await turn(agent.session({ ...ana, untrusted: true }), "Two.");
  const { usage } = await session.status();
  await expect(session.rewind({ beforeTurn: turnId, files: true })).rejects.toThrow("cannot restore files");
  await session.rewind({ beforeTurn: turnId });
  expect((await session.snapshot()).values).toEqual({ a: 1, untrusted: true });
  await session.rewind({ beforeTurn: first.turnId });
  expect([(await session.state()).values, (await session.status()).usage]).toEqual([{ untrusted: true }, usage]);
  expect(await agent.sessions({ userId: "ana" })).toMatchObject([{ title: "" }]);
});

test("writes of workflows and children are listed, and a new child asks before it repeats one", async () => {
  const booked = [];
  const book = tool("book", ({ ref }) => booked.push(ref));
  const ship = workflow("ship", async (_, flow) => [
    await flow.call("book", { ref: "A" }),
    await flow.agent("Book B."),
  ]);
  const again = workflow("again", (_, flow) => flow.agent("Book B."));
  const bookB = call("book", { ref: "B" });
  const model = scriptedModel([call("ship"), bookB, "Booked.", "Shipped.", "Hello.", call("again"), bookB]);
  const session = (await harness({ model, tools: [book, ship, again], memory: false })).session(ana);
  const { turnId } = await turn(session, "Ship.");
  const writes = ["A", "B"].map((ref) => ({ tool: "book", args: { ref } }));
  expect(await session.rewind({ beforeTurn: turnId, dryRun: true })).toEqual({ writes, conflicts: [] });
  await session.rewind({ beforeTurn: turnId });
  await session.rewind({ beforeTurn: (await turn(session, "Hi.")).turnId });
  const waiting = await turn(session, "Again.");
  expect(said(model.requests[5]).join()).toContain('book {"ref":"A"}');
  expect([waiting.pending.map(({ kind }) => kind), booked]).toEqual([["uncertain"], ["A", "B"]]);
  await session.rewind({ beforeTurn: waiting.turnId });
  expect(await session.pending()).toEqual([]);
});

test("a rewound write that a person has vouched for still asks after the next rewind", async () => {
  let runs = 0;
  const model = scriptedModel(({ messages }) => (messages.at(-1).role === "tool" ? "Booked." : call("book")));
  const session = (await react({ model, tools: [tool("book", () => `Run ${++runs}.`)] })).session(ana);
  await session.rewind({ beforeTurn: (await turn(session, "Book.")).turnId });
  const second = await turn(session, "Book.");
  await session.respond(second.pending[0].id, { result: "Run 1." });
  await session.wait(second.turnId);
  expect((await session.rewind({ beforeTurn: second.turnId })).writes).toEqual([{ tool: "book", args: {} }]);
  expect([(await turn(session, "Book.")).pending.map(({ kind }) => kind), runs]).toEqual([["uncertain"], 1]);
});

test("a rewind that is reading the log while its agent closes is refused", async () => {
  const [store, reading, closed] = [createMemoryStore(), gate(), gate()];
  const { turnId } = await (await react({ store, model: numbered() })).call("Hello.", ana);
  const read = (...args) => reading.open() ?? closed.opened.then(() => store.read(...args));
  const agent = await react({ store: { ...store, read }, model: numbered(), worker: false });
  const rewinding = agent.session(ana).rewind({ beforeTurn: turnId });
  await reading.opened;
  await agent.close();
  closed.open();
  await expect(rewinding).rejects.toMatchObject({ code: "closed" });
});

test("a rewound turn's background child is interrupted, and starts no turn", async () => {
  const started = gate();
  const slow = tool("slow", () => [started.open(), never][1], { background: true });
  const model = scriptedModel([call("slow"), "Started.", "Hello."]);
  const agent = await react({ model, tools: [slow] });
  const session = agent.session(ana);
  const { turnId } = await turn(session, "Go.");
  await started.opened;
  const reported = nextEvent(agent, ({ type, event }) => type === "subagent" && event.status === "interrupted");
  expect((await session.rewind({ beforeTurn: turnId })).writes).toEqual([{ tool: "slow", args: {} }]);
  await reported;
  await turn(session, "Hi.");
  expect(texts(await session.transcript())).toEqual(["Hi.", "Hello."]);
});

test("a session with a rewind replays", async () => {
  const options = { tools: [tool("book", () => "booked")], memory: false };
  const { again } = await record(["One.", call("book"), "Two.", "Three."], options, async (_, session) => {
    await turn(session, "First.");
    await session.rewind({ beforeTurn: (await turn(session, "Second.")).turnId });
    await turn(session, "Third.");
  });
  expect(await again()).toMatchObject({ difference: undefined, requests: 4 });
});

test("memory reads the messages that follow a rewind", async () => {
  const extractor = scriptedModel(() => "NONE");
  const agent = await harness({ model: numbered(), memory: { model: extractor, extractAfterMs: 1 } });
  const session = agent.session(ana);
  const extracted = () => extractor.requests.map((request) => said(request)).join();
  const { turnId } = await turn(session, "I ship tea.");
  await expect.poll(extracted, { timeout: 10_000 }).toContain("answer 0");
  await session.rewind({ beforeTurn: turnId });
  await turn(session, "I ship rice.");
  await expect.poll(extracted, { timeout: 10_000 }).toContain("I ship rice.");
});

test("what a rewound turn's child said is not searched, and a kept turn's child is", async () => {
  const model = scriptedModel([call("ask"), "Tea is cheap.", "Done.", call("ask"), "Opium is dear.", "Done."]);
  const agent = await harness({
    model,
    tools: [workflow("ask", (_, flow) => flow.agent("Price it."))],
    memory: false,
  });
  const session = agent.session(ana);
  await turn(session, "Go.");
  await session.rewind({ beforeTurn: (await turn(session, "Go.")).turnId });
  const kept = await agent.search("tea", { userId: "ana" });
  expect(kept.filter(({ sessionId }) => sessionId !== "s1")).toHaveLength(1);
  for (const order of ["newest", "relevance"])
    expect(await agent.search("opium", { userId: "ana", order })).toEqual([]);
});

test("a title of nothing but control characters is refused", async () => {
  const session = (await react({ model: numbered() })).session(ana);
  await turn(session, "Tea.");
  await expect(session.update({ title: "\u0000\u001b" })).rejects.toMatchObject({ code: "invalid_input" });
});

const remembered = async (agent) => {
  const room = agent.workspace(ana);
  const files = (await room.list("", { recursive: true })).filter(({ path }) => path.endsWith(".md"));
  return (await Promise.all(files.map(({ path }) => room.read(path)))).join("");
};
/** Extracts each "I ship ..." as a fact, and merges by copying the lines. */
const extracting = (beforeAnswer = async () => {}) =>
  scriptedModel(async (request) => {
    await beforeAnswer();
    const facts =
      said(request)
        .join()
        .match(/(?<=I ship |- Ships )\w+/g) ?? [];
    return [...new Set(facts)].map((goods) => `- Ships ${goods}.`).join("\n") || "NONE";
  });

test("memory gives up what it saved or extracted from rewound turns, and keeps the rest", async () => {
  const save = (content) => call("memory_save", { content });
  const model = scriptedModel([save("Ships salt."), "Ok.", save("Ships salt."), save("Ships silk."), "Ok.", "Hi."]);
  const agent = await harness({ model, memory: { model: extracting() } });
  const session = agent.session(ana);
  await turn(session, "I ship tea.");
  const { turnId } = await turn(session, "I ship opium.");
  await agent.maintain();
  expect(await agent.workspace(ana).read("MEMORY.md")).toMatch(/silk.*opium/s);
  await session.rewind({ beforeTurn: turnId });
  await turn(session, "Hello.");
  expect(said(model.requests.at(-1)).join() + (await remembered(agent))).not.toMatch(/silk|opium/);
  await agent.maintain();
  expect(await agent.workspace(ana).read("MEMORY.md")).toBe("- Ships salt.\n- Ships tea.\n");
});

test("an extraction that a rewind overtakes saves nothing of the rewound turn", async () => {
  const [asked, rewound] = [gate(), gate()];
  const slow = extracting(() => [asked.open(), rewound.opened][1]);
  const agent = await harness({ model: numbered(), memory: { model: slow } });
  const session = agent.session(ana);
  await turn(session, "I ship tea.");
  const { turnId } = await turn(session, "I ship opium.");
  const maintained = agent.maintain();
  await asked.opened;
  await session.rewind({ beforeTurn: turnId });
  rewound.open();
  await maintained;
  expect(new Set((await remembered(agent)).match(/tea|opium/g))).toEqual(new Set(["tea"]));
});

test("a rewound turn's follow-ups are cancelled and free their places, and other scheduled turns stay", async () => {
  const order = (input) => [call("follow_up", { input, at: "+2h" }), "Ok."];
  const model = scriptedModel([...order("tea"), ...order("opium"), ...order("rice")]);
  const session = (await harness({ model, memory: false, followUps: { max: 2 } })).session(ana);
  await turn(session, "One.");
  const { turnId } = await turn(session, "Two.");
  await session.submit("mine", { at: Date.now() + 86_400_000 });
  await session.rewind({ beforeTurn: turnId });
  await turn(session, "Three.");
  expect((await session.scheduled()).map(({ input }) => input)).toEqual(["tea", "rice", "mine"]);
});

test.each([
  ["keeps its words", [], "It sails"],
  ["keeps none that onOutput has not checked", [{ onOutput: (message) => message }], ""],
])("an interrupted turn %s", async (_, middleware, kept) => {
  const [spoke, requests] = [gate(), []];
  async function generate(request, { emit }) {
    if (requests.push(request) > 1) return { text: "Friday." };
    emit({ type: "text", text: "It sails" });
    spoke.open();
    return never;
  }
  const session = (await react({ model: { id: "halting", generate }, middleware })).session(ana);
  const { turnId } = await session.submit("When?");
  await spoke.opened;
  await session.interrupt();
  expect((await session.wait(turnId)).text).toBe(kept);
  expect(texts(await session.transcript()).join("")).toBe(`When?${kept}`);
  await session.wait((await session.resume()).turnId);
  expect(requests[1].messages.at(-1).role).toBe("user");
});

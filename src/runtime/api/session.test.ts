import { scriptedModel } from "belay-harness/testing";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  ana,
  byHistory,
  call,
  collect,
  eventsUntil,
  gate,
  joined,
  never,
  nextEvent,
  ofType,
  react,
  said,
  sqliteFile,
  tool,
} from "../../../test/agents.ts";
import { createMemoryStore } from "../../stores/memory/index.ts";

const look = tool("look", () => "seen", { effect: "read" });
const pay = tool("pay", () => "paid", { approval: true });
const spoken = async (session) => said({ messages: await session.transcript() });
const isEnd = ({ type }) => type === "agent_end";
const asking = (agent) => nextEvent(agent, ({ type }) => type === "model_call_start");

test("one process submits and watches while another runs; a requestId is one turn", async () => {
  const options = { store: sqliteFile(), model: scriptedModel([call("final_answer", { teu: 4 })]) };
  const session = (await react({ ...options, worker: false })).session(ana);
  const submit = () => session.submit("Go.", { requestId: "r1", output: z.object({ teu: z.number() }) });
  const [{ turnId }, again] = await Promise.all([submit(), submit()]);
  expect([again.turnId, await session.peek(turnId), await session.status()]).toMatchObject([
    turnId,
    undefined,
    { queued: 1 },
  ]);
  await react(options);
  expect((await session.wait(turnId)).output).toEqual({ teu: 4 });
  expect([(await submit()).turnId, await session.status()]).toMatchObject([turnId, { state: "idle", queued: 0 }]);
  await expect(session.wait("turn_none")).rejects.toMatchObject({ code: "not_found" });
});

test("a direct call waits for the turn that another process runs, and then runs in its own", async () => {
  const [store, slow] = [sqliteFile(), gate()];
  const worker = await react({ store, model: scriptedModel([slow.opened]) });
  await Promise.all([asking(worker), worker.session(ana).submit("One.")]);
  const caller = await react({ store, worker: false, model: scriptedModel(["mine"]) });
  const direct = caller.call("Two.", ana);
  await caller
    .session(ana)
    .submit("Never run.")
    .then(({ turnId }) => caller.session(ana).interrupt(turnId));
  slow.open("theirs");
  expect((await direct).text).toBe("mine");
  expect((await spoken(caller.session(ana))).slice(0, 4)).toEqual(["One.", "theirs", "Two.", "mine"]);
});

test('worker: "own" runs its own submissions and nobody else\'s', async () => {
  const options = { store: createMemoryStore(), model: scriptedModel(() => "ok") };
  const other = (await react({ ...options, worker: false })).session({ sessionId: "other" });
  const theirs = await other.submit("Theirs.");
  const own = (await react({ ...options, worker: "own" })).session(ana);
  expect((await own.wait((await own.submit("Mine.")).turnId)).text).toBe("ok");
  expect(await other.peek(theirs.turnId)).toBeUndefined();
});

test("steering is read by the running turn, and starts one when none runs", async () => {
  const slow = gate();
  const agent = await react({ model: scriptedModel([slow.opened, "By rail.", "Noted."]) });
  const session = agent.session(ana);
  const [, { turnId }] = await Promise.all([asking(agent), session.submit("Plan.")]);
  await session.steer("Avoid Suez.");
  slow.open("By sea.");
  expect((await session.wait(turnId)).text).toBe("By rail.");
  await Promise.all([nextEvent(agent, isEnd), session.steer("Thanks.")]);
  expect(await spoken(session)).toEqual(["Plan.", "By sea.", "Avoid Suez.", "By rail.", "Thanks.", "Noted."]);
});

test("an interrupt stops the current turn alone, and an earlier turn's reply can still be had", async () => {
  const agent = await react({ model: scriptedModel([never, "second"]) });
  const session = agent.session(ana);
  const [, first, second] = await Promise.all([asking(agent), session.submit("One."), session.submit("Two.")]);
  await session.interrupt();
  expect([(await session.wait(second.turnId)).text, (await session.wait(first.turnId)).status]).toEqual([
    "second",
    "interrupted",
  ]);
  await expect(session.resume()).rejects.toMatchObject({ code: "not_found" });
});

test("a failed turn rejects its wait, and resumes without running its tools again", async () => {
  let runs = 0;
  const session = (
    await react({ model: scriptedModel([call("t"), new Error("no key"), "ok"]), tools: [tool("t", () => ++runs)] })
  ).session(ana);
  const { turnId } = await session.submit("Go.");
  await expect(session.wait(turnId)).rejects.toMatchObject({ code: "model_error" });
  expect(await session.resume()).toEqual({ turnId });
  expect([(await session.wait(turnId)).text, runs]).toEqual(["ok", 1]);
});

describe("a suspended turn", () => {
  async function suspended(...replies) {
    const model = scriptedModel([call("pay"), ...replies]);
    const agent = await react({ model, tools: [pay] });
    const { pending, turnId } = await agent.call("Pay.", ana);
    return { model, agent, session: agent.session(ana), id: pending[0].id, turnId };
  }

  test("takes one answer, from its own user, while submissions queue behind it", async () => {
    const { agent, session, id } = await suspended("Paid.", "Next.");
    const queued = await session.submit("And then?");
    expect(await session.status()).toMatchObject({ state: "suspended", queued: 1 });
    expect(await agent.sessions({ userId: "ana", waiting: true })).toMatchObject([
      { sessionId: "s1", pending: 1, title: "Pay." },
    ]);
    await expect(agent.session({ ...ana, userId: "bo" }).respond(id, { decision: "approve" })).rejects.toMatchObject({
      code: "not_found",
    });
    await session.respond(id, { decision: "approve" });
    await expect(session.respond(id, { decision: "deny" })).rejects.toMatchObject({ code: "not_found" });
    await session.wait(queued.turnId);
    expect(await spoken(session)).toEqual(["Pay.", "", "paid", "Paid.", "And then?", "Next."]);
  });

  test("gives way to a direct call", async () => {
    const { agent, session, id, turnId } = await suspended("Dropped.");
    expect((await agent.call("Never mind.", ana)).text).toBe("Dropped.");
    expect((await session.wait(turnId)).status).toBe("interrupted");
    await expect(session.respond(id, { decision: "approve" })).rejects.toMatchObject({ code: "not_found" });
  });

  test("can be interrupted, and exported to be answered elsewhere", async () => {
    const { session, id, turnId } = await suspended();
    const copy = await (await react({ model: scriptedModel(["Paid."]), tools: [pay] })).import(session.export());
    await session.interrupt();
    expect([(await session.wait(turnId)).status, await session.pending()]).toEqual(["interrupted", []]);
    await copy.respond(id, { decision: "approve" });
    expect([copy.userId, (await copy.wait(turnId)).text]).toEqual(["ana", "Paid."]);
  });
});

describe("events", () => {
  /** Streams "Hel", waits for `rest`, and then streams "lo". */
  function halting() {
    const [began, rest] = [gate(), gate()];
    async function generate(_, { emit }) {
      began.open(emit({ type: "text", text: "Hel" }));
      await rest.opened;
      emit({ type: "text", text: "lo" });
      return { text: "Hello" };
    }
    return { model: { id: "halting", generate }, began: began.opened, finish: rest.open };
  }

  test("continue from any seq with no gap and no repeat", async () => {
    const session = (
      await react({ model: scriptedModel([{ text: "Checking.", ...call("look") }, "Friday."]), tools: [look] })
    ).session(ana);
    await session.wait((await session.submit("When?")).turnId);
    const all = await eventsUntil(session, isEnd);
    const marks = all.slice(0, -1).filter(({ seq }) => seq);
    expect([joined(all, "text_delta"), marks.length > 2]).toEqual(["Checking.Friday.", true]);
    for (const mark of marks)
      expect(await eventsUntil(session, isEnd, mark.seq)).toEqual(all.slice(all.indexOf(mark) + 1));
  });

  test("give a latecomer the block that is streaming from its start, and then the rest", async () => {
    const { model, began, finish } = halting();
    const session = (await react({ model })).session(ana);
    await Promise.all([began, session.submit("Go.")]);
    const events = await eventsUntil(session, (event) => (event.delta === "Hel" ? finish() : isEnd(event)));
    expect(events.map((event) => event.delta ?? event.type).join(" ")).toBe(
      "agent_start model_call_start text_start Hel lo text_end model_call_end agent_result agent_end",
    );
  });

  test("tell a watcher to discard what a process streamed before it handed over", async () => {
    const { model, began } = halting();
    const store = createMemoryStore();
    const peers = [];
    const linked = () => ({
      ...store,
      publish: (key, data) => peers.map((hear) => hear({ type: "published", key, data: structuredClone(data) })),
      watch: (listener) => peers.push(listener) && store.watch(listener),
    });
    const session = (await react({ store: linked(), model, worker: false })).session(ana);
    const first = await react({ store: linked(), model });
    await Promise.all([began, session.submit("Go.")]);
    const handOver = () =>
      first.close({ drainMs: 0 }).then(() => react({ store: linked(), model: scriptedModel(["Hi"]) }));
    const events = await eventsUntil(session, (event) => (event.delta === "Hel" ? !handOver() : isEnd(event)));
    expect(joined(events.slice(events.indexOf(ofType(events, "model_retry")[0])), "text_delta")).toBe("Hi");
  });

  test("end at their signal, and when the session is deleted", async () => {
    const agent = await react({ model: scriptedModel(["ok"]) });
    await agent.call("Go.", ana);
    const session = agent.session(ana);
    expect(await collect(session.events({ signal: AbortSignal.abort() }))).toEqual([]);
    expect((await eventsUntil(session, (event) => isEnd(event) && !session.delete())).at(-1).type).toBe("agent_end");
  });
});

describe("copies", () => {
  async function twoTurns() {
    const agent = await react({ store: sqliteFile(), model: scriptedModel((_, index) => `answer ${index}`) });
    const { turnId } = await agent.call("first \u0000 \ud83d 🚢", ana);
    await agent.call("second", ana);
    return {
      agent,
      turnId,
      lines: await collect(agent.session(ana).export()),
      whole: ["first \u0000 \ud83d 🚢", "answer 0", "second", "answer 1"],
    };
  }

  test("a fork stops at its turn, and outlives its origin", async () => {
    const { agent, turnId, whole } = await twoTurns();
    const fork = await agent.session(ana).fork({ sessionId: "s2", atTurn: turnId });
    await expect(agent.session(ana).fork({ sessionId: "s2" })).rejects.toMatchObject({ code: "conflict" });
    await agent.session(ana).delete();
    expect([await spoken(fork), (await agent.sessions({ userId: "ana" })).length]).toEqual([whole.slice(0, 2), 1]);
  });

  test("a copy made in mid-write does not run that write", async () => {
    const started = gate();
    const model = scriptedModel(byHistory([call("book"), call("book")]));
    const agent = await react({ model, tools: [tool("book", () => started.open() ?? never)] });
    await Promise.all([started.opened, agent.session(ana).submit("Book.")]);
    const fork = await agent.session(ana).fork({});
    expect((await fork.wait((await fork.resume()).turnId)).pending[0].kind).toBe("uncertain");
  });

  test("an export is read as people save it", async () => {
    const { agent, lines, whole } = await twoTurns();
    expect(await spoken(await agent.import(`\ufeff${lines.join("\r\n")}\r\n\r\n`, { sessionId: "copy" }))).toEqual(
      whole,
    );
  });

  test.each([
    ["a torn line", (lines) => lines.with(2, lines[2].slice(0, 30)), /line 3 is not whole JSON/],
    ["a missing line", (lines) => lines.toSpliced(2, 1), /line 3 has seq 3 where 2/],
    ["a missing end", (lines) => lines.slice(0, -1), /ends the export after/],
    ["no header", (lines) => lines.slice(1), /line 1 is not the header/],
    ["a wrong fact", (lines) => lines.with(1, lines[1].replace('"user"', '"robot"')), /line 2 is wrong: facts\[1\]/],
    ["a newer format", (lines) => lines.with(0, lines[0].replace(/"format":\d+/, '"format":99')), /format 99.*Upgrade/],
  ])("an import with %s stores nothing", async (_, spoil, expected) => {
    const { agent, lines } = await twoTurns();
    await expect(agent.import(spoil(lines), { userId: "bo" })).rejects.toThrow(expected);
    expect(await agent.sessions({ userId: "bo" })).toEqual([]);
  });
});

test("sessions are listed in pages with none lost, and searched, for their own user", async () => {
  const agent = await react({ store: sqliteFile(), model: scriptedModel(() => "ok") });
  await Promise.all(
    ["a", "b", "c"].map((sessionId) => agent.call(`翔云轮从上海出发 ${sessionId}x`, { userId: "ana", sessionId })),
  );
  const page = await agent.sessions({ userId: "ana", limit: 2 });
  const rest = await agent.sessions({ userId: "ana", before: page[1].sessionId });
  expect([...page, ...rest].map(({ sessionId }) => sessionId).sort()).toEqual(["a", "b", "c"]);
  expect(await agent.search("上海 BX", { userId: "ana" })).toMatchObject([{ sessionId: "b", role: "user" }]);
  expect([await agent.search("上海"), await agent.sessions()]).toEqual([[], []]);
  await agent.eraseUser("ana");
  expect(await agent.sessions({ userId: "ana" })).toEqual([]);
});

test("a checkpoint spares reading the log, and losing or spoiling it changes nothing", async () => {
  const store = createMemoryStore();
  const model = scriptedModel((_, index) => (index < 100 ? call("look") : call("pay")));
  await (await react({ store, model, tools: [look, pay], maxIters: 200 })).call("Go.", ana);
  async function view(checkpoint) {
    let entriesRead = 0;
    const read = async (...args) => {
      const page = await store.read(...args);
      entriesRead += page.length;
      return page;
    };
    const session = (await react({ model, store: { ...store, checkpoint, read } })).session(ana);
    const status = await session.status();
    return { entriesRead, seen: [status, await session.pending(), await session.state()] };
  }
  const [kept, lost, spoilt] = [
    await view(store.checkpoint),
    await view(async () => undefined),
    await view(async () => ({ seq: 9, data: "{" })),
  ];
  expect([lost.seen, spoilt.seen]).toEqual([kept.seen, kept.seen]);
  expect([kept.entriesRead <= 32, lost.entriesRead > 200]).toEqual([true, true]);
});

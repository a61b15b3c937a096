import { BelayError, defineWorkflow } from "belay-harness";
import { assertReplay, scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import {
  ana,
  byHistory,
  call,
  collect,
  eventsUntil,
  harness,
  nextEvent,
  ofType,
  react,
  said,
  tool,
} from "../../../test/agents.ts";
import { onEachStore } from "../../../test/each-store.ts";

const acme = { tenant: "acme" };
const li = { userId: "li", roles: ["manager"], tenant: "acme" };
const approve = { decision: "approve" };
const byManager = { by: ["manager"] };
const input = { type: "object", properties: { usd: { type: "number" } }, required: ["usd"] };
const forbidden = { code: "forbidden" };

/** The options of an agent whose model asks to refund $900, and the list of what was paid. */
function refunds(approval, script = byHistory([call("refund", { usd: 900 }), "Done."])) {
  const paid = [];
  const refund = tool("refund", ({ usd }) => paid.push(usd) && "sent", {
    input,
    approval,
    subject: ({ usd }) => `${usd}`,
  });
  const model = scriptedModel(script);
  return { paid, model, options: { model, tools: [refund] } };
}

const ask = async (session) => session.wait((await session.submit("Refund me.", { auth: acme })).turnId);
const resolved = async (session) => ofType(await collect(session.events({ follow: false })), "input_resolved");
const delegating = (script) => (request) =>
  (said(request, "user").includes("Refund me.")
    ? byHistory([call("agent_spawn", { agent_id: "general", task: "See to it." }), "All done."])
    : script)(request);

onEachStore((newStore) => {
  test("only another person with the role, in that tenant, may approve", async () => {
    const { options, paid } = refunds(byManager);
    const agent = await react({ ...options, store: await newStore() });
    const session = agent.session(ana);
    const { turnId, pending } = await ask(session);
    const [{ id }] = pending;
    await expect(
      agent.call([], { ...ana, auth: { roles: ["manager"] }, answers: { [id]: approve } }),
    ).rejects.toMatchObject(forbidden);
    for (const by of [undefined, { ...li, userId: "ana" }, { ...li, roles: ["clerk"] }, { ...li, tenant: "zenith" }]) {
      await expect(session.respond(id, approve, { by })).rejects.toMatchObject(forbidden);
    }
    await expect(session.respond(id, { decision: "deny" }, { by: { userId: "bo" } })).rejects.toMatchObject(forbidden);
    expect(await agent.approvals({ roles: ["manager"] })).toEqual([{ ...ana, request: pending[0] }]);
    expect(await agent.approvals({ ...li, tenant: "zenith" })).toEqual([]);
    expect(await agent.approvals({ roles: ["clerk"] })).toEqual([]);

    await session.respond(id, approve, { by: { ...li, claims: { salary: 1 } } });
    await session.wait(turnId);
    expect([paid, await agent.approvals(li)]).toEqual([[900], []]);
    expect((await resolved(session)).map(({ answer, by }) => [answer, by])).toEqual([[approve, li]]);
  });

  test("a request expires after a restart, and the turn goes on", async () => {
    const { options, paid, model } = refunds({ ...byManager, expiresMs: 300 });
    const store = await newStore();
    const before = await react({ ...options, store });
    const { pending } = await before.call("Refund me.", ana);
    await before.close();
    const session = (await react({ ...options, store })).session(ana);
    await eventsUntil(session, (event) => event.type === "agent_end" && event.status === "completed");
    await expect(session.respond(pending[0].id, approve, { by: li })).rejects.toMatchObject({ code: "not_found" });
    expect(paid).toEqual([]);
    expect(said(model.requests[1], "tool")).toEqual(["This call was denied. Reason: Nobody approved it in time."]);
  });
});

test.each([{ allow: ["*"] }, { mode: "bypass" }, { mode: "dontAsk", allow: ["refund"] }])(
  "the permissions %j do not stand in for the role",
  async (permissions) => {
    const { options, paid } = refunds(byManager);
    const { status } = await (await react({ ...options, permissions })).call("Refund me.");
    expect([status, paid]).toEqual([permissions.mode === "dontAsk" ? "completed" : "suspended", []]);
  },
);

test("an approver's remember adds no rule, and the user may deny", async () => {
  const { options, paid } = refunds(
    byManager,
    byHistory([call("refund", { usd: 900 }), call("close"), call("refund", { usd: 900 }), "Done."]),
  );
  const agent = await react({ ...options, tools: [...options.tools, tool("close", () => "ok", { approval: true })] });
  const session = agent.session(ana);
  const { turnId, pending } = await ask(session);
  await session.respond(pending[0].id, { ...approve, remember: "*" }, { by: li });
  const [close] = (await session.wait(turnId)).pending;
  expect(close.tool).toBe("close");
  await session.respond(close.id, { ...approve, remember: "*" });
  await session.respond((await session.wait(turnId)).pending[0].id, { decision: "deny" });
  expect([(await session.wait(turnId)).text, paid]).toEqual(["Done.", [900]]);
});

test("changed arguments are validated, meet deny rules, and are told to the model", async () => {
  const { options, paid, model } = refunds(byManager);
  const agent = await react({ ...options, permissions: { deny: ["refund(5000)"] } });
  for (const usd of [5000, 137]) {
    const session = agent.session({ userId: "ana" });
    const { turnId, pending } = await ask(session);
    const answer = (args) => session.respond(pending[0].id, { ...approve, args }, { by: li });
    await expect(answer({ usd: "lots" })).rejects.toMatchObject({ code: "invalid_input" });
    await answer({ usd });
    await session.wait(turnId);
  }
  expect(paid).toEqual([137]);
  expect(said(model.requests.at(-1), "tool")).toEqual(['[The approver changed the arguments to {"usd":137}]\nsent']);
});

test("a user who raises the amount past `when` is sent to the manager", async () => {
  const { options, paid } = refunds({ ...byManager, when: ({ usd }) => usd > 1000 });
  const session = (await react({ ...options, permissions: { ask: ["refund"] } })).session(ana);
  const { turnId, pending } = await ask(session);
  await session.respond(pending[0].id, { ...approve, args: { usd: 2000 } });
  expect((await session.wait(turnId)).pending).toMatchObject([{ by: ["manager"], args: { usd: 2000 } }]);
  expect(paid).toEqual([]);
});

test("a child's request is listed once, says where it is from, and is answered in the root", async () => {
  const { options, paid } = refunds(byManager, delegating(byHistory([call("refund", { usd: 900 }), "Done."])));
  const agent = await harness(options);
  const session = agent.session(ana);
  const { turnId, pending } = await ask(session);
  expect(await agent.approvals(li)).toMatchObject([
    { ...ana, request: { from: { label: "general", task: "See to it." } } },
  ]);
  await expect(session.respond(pending[0].id, approve)).rejects.toMatchObject(forbidden);
  await session.respond(pending[0].id, approve, { by: li });
  expect([(await session.wait(turnId)).text, paid]).toEqual(["All done.", [900]]);
});

test("a child's request expires too", async () => {
  const { options, paid } = refunds({ expiresMs: 50 }, delegating(byHistory([call("refund", { usd: 900 }), "Done."])));
  const session = (await harness(options)).session(ana);
  await session.submit("Refund me.");
  await eventsUntil(session, (event) => event.type === "agent_end" && event.status === "completed");
  expect([paid, await session.pending()]).toEqual([[], []]);
});

test("a workflow's inner call needs the role, and so does running an approved workflow's uncertain step again", async () => {
  const { options, paid } = refunds(byManager);
  const lose = () => Promise.reject(new BelayError("outcome_unknown", "The line dropped."));
  const settle = defineWorkflow({
    name: "settle",
    description: "Settles a claim.",
    input: { type: "object" },
    approval: { by: ["auditor"] },
    async run(_, flow) {
      await flow.call("refund", { usd: 7 });
      await flow.step("wire", lose);
    },
  });
  const session = (
    await react({ ...options, tools: [...options.tools, settle], permissions: { mode: "bypass" } })
  ).session(ana);
  const { turnId } = await session.run("settle", {}, { auth: acme });
  for (const role of ["auditor", "manager"]) {
    const [request] = (await session.wait(turnId)).pending;
    expect(request.by).toEqual([role]);
    await session.respond(request.id, approve, { by: { ...li, roles: [role] } });
  }
  const [doubt] = (await session.wait(turnId)).pending;
  expect([doubt.kind, doubt.by, paid]).toEqual(["uncertain", ["auditor"], [7]]);
  for (const answer of [approve, { result: "done" }]) {
    await expect(session.respond(doubt.id, answer)).rejects.toMatchObject(forbidden);
  }
});

test("a copy does not wait for the manager, and an import that hides `by` is asked again", async () => {
  const { options, paid } = refunds(byManager);
  const agent = await react(options);
  const { turnId, pending } = await ask(agent.session(ana));
  const copy = await agent.session(ana).fork({});
  expect([(await copy.wait(turnId)).status, (await agent.approvals(li)).length]).toEqual(["interrupted", 1]);

  const edited = (await collect(agent.session(ana).export())).map((line) => line.replaceAll(',"by":["manager"]', ""));
  const imported = await agent.import(edited, { userId: "ana", sessionId: "s3" });
  await imported.respond(pending[0].id, approve);
  expect([(await imported.wait(turnId)).pending[0].by, paid]).toEqual([["manager"], []]);
});

test("an approval that nobody could give, or with a misspelt field, is refused", async () => {
  for (const approval of [{ by: [] }, { by: "manager" }, { roles: ["manager"] }, { expiresMs: 0 }]) {
    await expect(react(refunds(approval).options)).rejects.toThrow(/tools\[0\]\.approval/);
  }
});

test("auth reaches children, scheduled turns and steering, and the session keeps its tenant", async () => {
  const seen = [];
  const look = tool("look", (_, ctx) => seen.push(ctx.auth));
  const model = scriptedModel(delegating(byHistory([call("look"), "Seen."])));
  const agent = await harness({ model, tools: [look, ...refunds(byManager).options.tools] });
  const auth = { roles: ["buyer"], tenant: "acme", claims: { plan: "gold" } };
  await agent.call("Refund me.", { ...ana, auth });
  const session = agent.session({ ...ana, auth });
  await session.wait((await session.run("look", {}, { at: Date.now() })).turnId);
  const steered = agent.session({ userId: "ana", auth });
  await steered.steer("Look.");
  await eventsUntil(steered, ({ type }) => type === "agent_end");
  const plain = agent.session(ana);
  await plain.wait((await plain.run("look")).turnId);
  expect(seen).toEqual([auth, auth, auth, { roles: [] }]);

  await plain.wait((await plain.run("refund", { usd: 1 })).turnId);
  expect(await agent.approvals(li)).toHaveLength(1);
});

test("a background call is approved with other arguments, and the model is told", async () => {
  const { options, paid, model } = refunds(byManager, [call("refund", { usd: 900 }), "Asked.", "Paid."]);
  const agent = await react({ ...options, tools: [{ ...options.tools[0], background: true }] });
  const session = agent.session(ana);
  await ask(session);
  await eventsUntil(session, ({ type }) => type === "input_required");
  const [{ request }] = await agent.approvals(li);
  await expect(session.respond(request.id, approve)).rejects.toMatchObject(forbidden);
  const delivered = nextEvent(agent, (event) => event.type === "agent_result" && event.reply.text === "Paid.");
  await session.respond(request.id, { ...approve, args: { usd: 137 } }, { by: li });
  await delivered;
  expect([paid, said(model.requests.at(-1)).at(-1)]).toEqual([[137], expect.stringContaining('{"usd":137}')]);
});

test("a session with changed arguments replays", async () => {
  const { options } = refunds(byManager);
  const session = (await react(options)).session(ana);
  const { turnId, pending } = await ask(session);
  await session.respond(pending[0].id, { ...approve, args: { usd: 137 } }, { by: li });
  await session.wait(turnId);
  await assertReplay(await collect(session.export()), options, { harness: false });
});

test("a workflow and the model are both told that an approver changed one of its calls", async () => {
  const { options, paid, model } = refunds(byManager, byHistory([call("settle"), "Done."]));
  const settle = defineWorkflow({
    name: "settle",
    description: "Settle a claim.",
    input: { type: "object" },
    async run(_, flow) {
      let usd = 900;
      await flow.call("refund", { usd }, { onArgsChanged: (args) => ({ usd } = args) });
      await flow.ask("Anything else?");
      return `Paid ${usd}.`;
    },
  });
  const session = (await react({ ...options, tools: [...options.tools, settle] })).session(ana);
  const { turnId, pending } = await ask(session);
  await session.respond(pending[0].id, { ...approve, args: { usd: 100 } }, { by: li });
  await session.respond((await session.wait(turnId)).pending[0].id, { result: "No." });
  await session.wait(turnId);
  expect([paid, said(model.requests.at(-1), "tool")]).toEqual([
    [100],
    ['[The approver changed a call to refund {"usd":100}]\nPaid 100.'],
  ]);
});

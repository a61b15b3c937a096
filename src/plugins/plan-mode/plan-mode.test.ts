import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, byHistory, call, gate, harness, nextEvent, said, sqliteFile, tool } from "../../../test/agents.ts";
import { folder } from "../../../test/folder.ts";

test("writes are denied in any permission mode until a person approves, across a restart, in one epoch", async () => {
  let saved = 0;
  const model = scriptedModel([
    call("plan_enter"),
    call("save"),
    call("plan_write", { content: "1. Save" }),
    call("plan_exit"),
    call("save"),
    call("plan_exit"),
    call("save"),
    "Done.",
  ]);
  const options = {
    model,
    store: sqliteFile(),
    workspace: folder(),
    planMode: true,
    permissions: { allow: ["save"] },
    tools: [tool("save", () => ++saved)],
  };
  const first = await harness(options);
  const asked = await first.call("Go.", ana);
  await first.close();
  const agent = await harness(options);
  const again = await agent.call([], {
    ...ana,
    answers: { [asked.pending[0].id]: { decision: "deny", reason: "Too vague." } },
  });
  expect([saved, await agent.workspace(ana).read("plans/s1.md")]).toEqual([0, "1. Save"]);
  await agent.call([], { ...ana, answers: { [again.pending[0].id]: { decision: "approve" } } });
  expect([saved, new Set(model.requests.map(({ system, tools }) => JSON.stringify([system, tools]))).size]).toEqual([
    1, 1,
  ]);
});

test("a program switches it for one session, and the model is told", async () => {
  let saved = 0;
  const model = scriptedModel((request) => (request.messages.at(-1).role === "tool" ? "ok" : call("save")));
  const agent = await harness({
    model,
    planMode: true,
    permissions: { mode: "bypass" },
    tools: [tool("save", () => ++saved)],
  });
  await agent.session(ana).setPlanMode(true);
  await agent.call("Go.", ana);
  expect([saved, said(model.requests[0]).join()]).toEqual([0, expect.stringMatching(/Plan mode is on/)]);
  await agent.call("Go.", { ...ana, userId: "bo" });
  await agent.session(ana).setPlanMode(false);
  await agent.call("Go.", ana);
  expect(saved).toBe(2);
  await expect((await harness({ model })).session(ana).setPlanMode(true)).rejects.toThrow(/planMode: true/);
});

test("a child that is already running follows its parent into plan mode, and cannot leave", async () => {
  let saved = 0;
  const slow = gate();
  const child = byHistory([slow.opened, call("save"), "Tried."]);
  const parent = byHistory([
    call("agent_spawn", { agent_id: "general", task: "Save.", timeout_seconds: 0 }),
    "Started.",
  ]);
  const model = scriptedModel((request) => (request.system.includes("You are a subagent") ? child : parent)(request));
  const agent = await harness({ model, planMode: true, tools: [tool("save", () => ++saved)] });
  await agent.call("Go.", ana);
  await agent.session(ana).setPlanMode(true);
  const ended = nextEvent(agent, ({ type, sessionId }) => type === "agent_result" && sessionId !== "s1");
  slow.open(call("plan_exit"));
  expect([(await ended).reply.text, saved]).toEqual(["Tried.", 0]);
});

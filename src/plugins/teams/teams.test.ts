import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, byHistory, call, calls, gate, harness, nextEvent, said, sqliteFile } from "../../../test/agents.ts";
import { claimTask, completeOrRelease, describeBoard, emptyBoard, putTask } from "./board.ts";

const team = (action, rest = {}) => call("team", { action, ...rest });
const nameOf = ({ system }) => /You are (\S+), a member/.exec(system)?.[1] ?? "lead";

test("a task waits for its dependencies, has one owner, and cannot be part of a cycle", () => {
  const board = emptyBoard();
  putTask(board, { title: "Quote" });
  putTask(board, { title: "Book", dependsOn: ["1"] });
  expect(() => putTask(board, { id: "1", dependsOn: ["2"] })).toThrow("cycle: 1 → 2 → 1");
  expect(() => putTask(board, { id: "3", title: "Self", dependsOn: ["3"] })).toThrow("cycle");
  expect(() => putTask(board, { title: "Lost", dependsOn: ["9"] })).toThrow("no task 9");
  expect(() => claimTask(board, "a", "2")).toThrow("waits for 1");
  expect([claimTask(board, "a", undefined), claimTask(board, "b", undefined)]).toEqual([
    "Task 1 is yours: Quote",
    "No task is ready to be claimed.",
  ]);
  expect(() => completeOrRelease(board, "b", "1", "mine")).toThrow("not yours");
  expect(completeOrRelease(board, "a", "1", "1,900")).toBe("Task 1 is done. Now ready: 2.");
  expect(claimTask(board, "b", "2")).toMatch(/Result of 1: 1,900/);
  completeOrRelease(board, "b", "2", undefined);
  expect(describeBoard(board)).toMatch(/2 Book \[ready\]/);
});

test("of members who claim one task at once, one gets it, and each answer reaches the lead", async () => {
  const names = ["a", "b", "c", "d"];
  const [together, heard] = [gate(), gate()];
  let waiting = 0;
  const lead = byHistory([
    calls(team("add_task", { text: "Quote" }), ...names.map((name) => team("add_member", { name, text: "Claim it." }))),
    "ok",
  ]);
  const model = scriptedModel((request) => {
    if (nameOf(request) === "lead") {
      const answers = said(request, "user")
        .join()
        .match(/is yours|taken by/g);
      if (answers?.length === names.length) heard.open(answers);
      return lead(request);
    }
    if (said(request, "tool").length) return said(request, "tool")[0];
    if (++waiting === names.length) together.open(team("claim", { id: "1" }));
    return together.opened;
  });
  await (await harness({ model, store: sqliteFile(), teams: true })).call("Go.", ana);
  expect((await heard.opened).sort()).toEqual(["is yours", "taken by", "taken by", "taken by"]);
});

test("members who keep waking each other stop at the limit, which the user's next word renews", async () => {
  const bothIdle = gate();
  const lead = byHistory([
    calls(team("send", { name: "ping", text: "Wait." }), team("send", { name: "pong", text: "Wait." })),
    bothIdle.opened,
    "ok",
  ]);
  const model = scriptedModel((request) => {
    const [name, last] = [nameOf(request), request.messages.at(-1)];
    if (name === "lead")
      return last.content === "Once more." ? team("send", { name: "ping", text: "Wait." }) : lead(request);
    return last.role === "tool" || last.content.includes("Wait.")
      ? "ok"
      : team("send", { name: name === "ping" ? "pong" : "ping", text: "Again." });
  });
  const members = { ping: { description: "Serves." }, pong: { description: "Returns." } };
  const agent = await harness({ model, teams: { members, maxMessages: 6 } });
  let [ends, sent] = [0, 0];
  agent.subscribe(({ type, content }) => {
    if (type === "agent_end" && ++ends === 2) bothIdle.open(team("send", { name: "ping", text: "Begin." }));
    if (type === "tool_result_end" && content.startsWith("Sent")) sent++;
  });
  const [refused] = await Promise.all([nextEvent(agent, ({ isError }) => isError), agent.call("Go.", ana)]);
  expect([refused.content, sent]).toEqual([expect.stringMatching(/limit of 6 messages/), 6]);
  await agent.call("Once more.", ana);
  expect(sent).toBe(7);
});

test.each([
  [team("send", { name: "nobody", text: "Hi." }), /not on the team, which has: lead/],
  [team("add_member", { name: "lead", text: "Hi." }), /already/],
  [team("complete"), /complete needs id/],
  [
    calls(team("add_member", { name: "a", text: "Hi." }), team("add_member", { name: "b", text: "Hi." })),
    /at most 1 members/,
  ],
])("a wrong use %# is a result that the model reads", async (step, expected) => {
  const model = scriptedModel((request) => (nameOf(request) === "lead" ? byHistory([step, "ok"])(request) : "ok"));
  await (await harness({ model, teams: { maxMembers: 1 } })).call("Go.", ana);
  expect(
    said(
      model.requests.findLast((request) => nameOf(request) === "lead"),
      "tool",
    ).at(-1),
  ).toMatch(expected);
});

import { scriptedModel } from "belay-harness/testing";
import { expect, test } from "vitest";
import { ana, call, collect, harness, ofType, said, sqliteFile } from "../../../test/agents.ts";

test("todos show in events, and outlast a restart and compaction, in their own session", async () => {
  const todos = [
    { content: "订舱", status: "completed" },
    { content: "报关", status: "in_progress" },
  ];
  const model = scriptedModel((_, index) => (index ? "A long answer. ".repeat(100) : call("todo_write", { todos })));
  const options = {
    model,
    store: sqliteFile(),
    memory: false,
    compaction: { model: scriptedModel(() => "Earlier."), keepMessages: 1 },
  };
  const first = await harness(options);
  expect(ofType(await collect(first.streamEvents("Go.", ana)), "custom")).toMatchObject([
    { name: "todos", value: todos },
  ]);
  await first.call("And?", ana);
  await first.close();

  const agent = await harness(options);
  await agent.session(ana).compact();
  await agent.call("What is left?", ana);
  expect(model.requests.at(-1).messages.some(({ role }) => role === "tool")).toBe(false);
  expect(said(model.requests.at(-1)).join()).toMatch(/\[x\] 订舱\n- \[~\] 报关/);
  expect((await agent.session({ ...ana, userId: "bo" }).state()).values).toEqual({});
});

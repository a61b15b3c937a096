import { expect, test } from "vitest";
import { call, tool, workflow } from "../../../test/agents.ts";
import { record } from "./record.fixture.ts";

test("a session with workflows replays without running their code, and a changed rule still shows", async () => {
  let runs = 0;
  const ship = workflow("ship", async ({ fail }, flow) => {
    runs++;
    await flow.step("book", () => "B1");
    await flow.sleep(60);
    if (fail) throw new Error("no space");
    return [await flow.call("pay"), await flow.agent("Write a letter.")];
  });
  const script = [call("ship", { fail: true }), call("ship"), "Dear customer.", "Shipped."];
  const tools = [ship, tool("pay", () => "paid", { approval: true })];
  const { again } = await record(script, { tools, memory: false }, async (_, session) => {
    const { turnId } = await session.submit("Ship it.");
    await session.respond((await session.wait(turnId)).pending[0].id, { decision: "approve" });
    expect((await session.wait(turnId)).text).toBe("Shipped.");
  });
  const runsBefore = runs;
  const { difference, requests } = await again();
  expect([difference, requests, runs]).toEqual([undefined, 3, runsBefore]);
  expect((await again({ permissions: { deny: ["ship"] } })).difference).toBeDefined();
});

import { expect, test } from "vitest";
import { call, tool, workflow } from "../../../test/agents.ts";
import { reportText } from "./index.ts";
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

test("the report lists the steps of each workflow, whether the model or a program ran it", async () => {
  const book = workflow("book", (_, flow) => flow.step("reserve", () => Promise.reject(new Error("no space"))));
  const ship = workflow("ship", async (_, flow) => {
    for (let round = 0; round < 3; round++) await flow.step("quote", () => round);
    await Promise.race([flow.waitFor("sailed"), flow.sleep(1)]);
    await flow.call("book").catch(() => {});
  });
  const { again } = await record([call("ship"), "Done."], { tools: [ship, book] }, async (_, session) => {
    await session.wait((await session.submit("Ship it.")).turnId);
    await session.wait((await session.run("book")).turnId).catch(() => {});
  });
  expect(reportText(await again()).split("\n")).toEqual([
    "Same: 2 requests in 2 turns.",
    "",
    "Turn 1, the recorded steps of ship:",
    "  step quote: completed (3 times)",
    "  signal sailed: dropped",
    "  sleep: completed",
    "  call book: failed",
    "    step reserve: failed",
    "",
    "Turn 2, the recorded steps of book:",
    "  step reserve: failed",
  ]);
});

test("a session in which only a program ran a workflow replays too", async () => {
  const ship = workflow("ship", (_, flow) => flow.step("book", () => "B1"));
  const { again } = await record([], { tools: [ship] }, async (_, session) => {
    await session.wait((await session.run("ship")).turnId);
  });
  expect(await again()).toMatchObject({ same: true, workflows: [{ name: "ship", steps: [{ name: "book" }] }] });
  expect((await again({ permissions: { deny: ["ship"] } })).same).toBe(false);
});

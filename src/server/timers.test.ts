import { expect, test } from "vitest";
import { createClient } from "../client/index.ts";
import { as, SESSION, serve, tool } from "./serve.fixture.ts";

const tools = [tool("echo", (args) => args)];
const at = Date.UTC(2900, 0);

test("only a trusted key runs or schedules, and any owner lists and cancels", async () => {
  const { ask, url } = await serve([], { tools });
  expect((await ask(`${SESSION}/run`, { name: "echo" })).status).toBe(403);
  expect((await ask(`${SESSION}/turns`, { input: "Later.", at })).status).toBe(403);

  const connect = (options) =>
    createClient({ url, ...options })
      .agent("support")
      .session("s1");
  const backend = connect({ token: "backend-key", userId: "ana" });
  const { turnId } = await backend.run("echo", { ref: "B1" });
  expect((await backend.wait(turnId)).output).toEqual({ ref: "B1" });
  const submitted = await backend.submit("Later.", { at: new Date(at) });
  const run = await backend.run("echo", {}, { at: at + 1 });
  await expect(backend.submit("Later.", { at: "soon" })).rejects.toMatchObject({ code: "invalid_input" });

  const owner = connect({ token: "ana-key" });
  expect(await owner.scheduled()).toEqual([
    { ...submitted, at, input: "Later." },
    { ...run, at: at + 1, input: "Run echo.", run: { name: "echo", args: {} } },
  ]);
  expect((await ask(`${SESSION}/scheduled`, undefined, as("bo"))).body).toEqual({ scheduled: [] });
  await owner.interrupt(run.turnId);
  expect(await owner.scheduled()).toHaveLength(1);
});

test("a server with no auth takes both, and scheduled turns do not count as queued", async () => {
  const { ask } = await serve([], { tools }, { limits: { queuedTurns: 1 } });
  for (const body of [{ at }, { at }, {}]) {
    expect(
      (await ask(`${SESSION}/run`, { name: "echo", ...body }, { "content-type": "application/json" })).status,
    ).toBe(202);
  }
});

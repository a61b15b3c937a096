import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { scriptedModel } from "belay-harness/testing";
import { expect, onTestFinished, test } from "vitest";
import { call, collect, ofType, react, said, sqliteFile, tool } from "../agents.ts";

function run(...args: string[]) {
  const script = fileURLToPath(new URL("process.mjs", import.meta.url));
  const child = spawn(process.execPath, [script, ...args], { stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  let output = "";
  child.stdout.on("data", (data) => {
    output += data;
  });
  const ended = once(child, "close").then(([code, signal]) => ({ end: signal ?? code, output }));
  return { printed: once(child.stdout, "data"), ended };
}

const deaths = (store) => readFileSync(`${store}.deaths`, "utf8").trim().split("\n");
const watcher = (store) => react({ store, worker: false, model: scriptedModel([]) });

test("a turn that kills five processes is failed, its neighbour is not, and its queue goes on", async () => {
  const store = sqliteFile();
  const agent = await watcher(store);
  const [session, neighbour] = ["s", "neighbour"].map((sessionId) => agent.session({ sessionId }));
  const [poison, next] = [await session.submit("poison"), await session.submit("Next.")];
  const innocent = await neighbour.submit("Neighbour.");

  // In the first two the neighbour is in mid-call, and dies with it.
  const ends = [];
  while (ends.at(-1) !== 0 && ends.length < 9) {
    ends.push((await run(store, ends.length < 2 ? "work together" : "work", next.turnId, innocent.turnId).ended).end);
  }
  expect(ends).toEqual([...Array(5).fill("SIGKILL"), 0]);
  await expect(session.wait(poison.turnId)).rejects.toMatchObject({ code: "crash_loop" });
  expect([await session.wait(next.turnId), await neighbour.wait(innocent.turnId)]).toMatchObject([
    { text: "ok" },
    { text: "ok" },
  ]);
});

test("a direct call whose process died is interrupted, with its input kept and its write in doubt", async () => {
  const store = sqliteFile();
  expect((await run(store, "call").ended).end).toBe("SIGKILL");
  const model = scriptedModel([call("book")]);
  const agent = await react({ store, model, tools: [tool("book", () => expect.unreachable())] });
  const reply = await agent.call("Did it work?", { sessionId: "s" });
  expect(reply.pending).toMatchObject([{ kind: "uncertain", tool: "book" }]);
  expect(said(model.requests[0])).toEqual(["book", "", expect.stringContaining("may or may not"), "Did it work?"]);
  const events = await collect(agent.session({ sessionId: "s" }).events({ follow: false }));
  expect(ofType(events, "agent_end").map(({ status }) => status)).toEqual(["interrupted", "suspended"]);
  expect(deaths(store)).toEqual(["book"]);
});

test("a process that never closes its agent finishes the turn that it began, and exits", async () => {
  const store = sqliteFile();
  expect((await run(store, "idle").ended).end).toBe(0);
  const messages = await (await watcher(store)).session({ sessionId: "s" }).transcript();
  expect(said({ messages })).toEqual(["Hello.", "ok"]);
});

test("a wait keeps its process alive until another has run the turn", async () => {
  const store = sqliteFile();
  const { turnId } = await (await watcher(store)).session({ sessionId: "s" }).submit("Hello.");
  const waiter = run(store, "wait", turnId);
  await waiter.printed;
  await run(store, "idle").ended;
  expect(await waiter.ended).toEqual({ end: 0, output: "waiting\nok\n" });
});

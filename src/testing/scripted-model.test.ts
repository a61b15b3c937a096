import { expect, test } from "vitest";
import { ask, user } from "../models/ask.fixture.ts";
import { scriptedModel } from "./scripted-model.ts";

test("it plays each kind of entry in order, and says when it has run out", async () => {
  const model = scriptedModel([
    "A reply that takes several deltas 🚢",
    { thinking: "Hm.", calls: [{ name: "a" }, { name: "b", args: '{"cut' }] },
    Promise.resolve("later"),
    (request, index) => `${request.messages[0].content} ${index}`,
    new Error("down"),
  ]);
  const first = await ask(model);
  expect([first.streamed("text"), first.deltas.length]).toEqual([first.text, 3]);
  expect(await ask(model)).toMatchObject({
    thinking: "Hm.",
    finishReason: "tool_calls",
    toolCalls: [{ arguments: "{}" }, { arguments: '{"cut' }],
  });
  expect((await ask(model)).text).toBe("later");
  expect((await ask(model, { messages: [user("echo")] })).text).toBe("echo 3");
  await expect(ask(model)).rejects.toThrow("down");
  await expect(ask(model)).rejects.toThrow(/run out.*request 6/);
  expect(model.requests).toHaveLength(6);
});

test("an abort ends a reply that never comes", async () => {
  const stop = new AbortController();
  const asked = ask(scriptedModel([new Promise(() => {})]), {}, { signal: stop.signal });
  stop.abort(new Error("left"));
  await expect(asked).rejects.toThrow("left");
});

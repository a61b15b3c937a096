// The streams are as llama.cpp b9222 sent them for SmolLM2-1.7B-Instruct. docs/eval.md says how it was run.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { collect, harness, joined, ofType } from "../../test/agents.ts";
import { mockProvider } from "../../test/mock-provider.ts";
import { failureOf, play } from "./ask.fixture.ts";

const stream = (name) => [readFileSync(new URL(`../../test/llama-cpp-streams/${name}.sse`, import.meta.url))];

test("a call that the server parsed is read, with the tokens that it had cached", async () => {
  expect(await play(stream("call"))).toMatchObject({
    text: "",
    toolCalls: [{ name: "memory_save", arguments: '{"content": "Our warehouse dock is DK-7741."}' }],
    finishReason: "tool_calls",
    usage: { inputTokens: 701, cachedTokens: 680, outputTokens: 41 },
  });
});

test("Chinese text that reached the length limit is whole as far as it goes", async () => {
  const reply = await play(stream("cut-chinese"));
  expect(reply).toMatchObject({
    text: expect.stringContaining("- 用户的默认起运港是宁波。\n"),
    finishReason: "length",
  });
  expect(reply.streamed("text")).toBe(reply.text);
});

test("a call of a deferred tool that came as text is a call, and is not the answer", async () => {
  const { model } = await mockProvider([{ raw: stream("deferred-call-as-text") }, "Done."]);
  const events = await collect((await harness({ model })).streamEvents("Go."));
  expect(ofType(events, "tool_call_end")).toMatchObject([{ name: "agent_send", args: { agent_id: "general" } }]);
  expect(joined(events, "text_delta")).toBe("Done.");
});

test("a call that the server gave up on in mid-stream is malformed, and not an outage", async () => {
  expect(await failureOf(play(stream("unparsed-call")))).toMatchObject({
    kind: "transient",
    correction: "malformed_call",
  });
});

test("no pattern of a built-in tool has an escape that llama.cpp's grammar lacks", async () => {
  const { model, requests } = await mockProvider(["Done."]);
  await (await harness({ model, deferred: false, followUps: true, codeMode: true, teams: {} })).call("Go.");
  const patterns = [];
  JSON.stringify(requests[0].tools, (key, value) => {
    if (key === "pattern" && typeof value === "string") patterns.push(value);
    return value;
  });
  expect(patterns).not.toEqual([]);
  expect(patterns.filter((pattern) => /\\[sdwbp]/i.test(pattern.replaceAll("\\\\", "")))).toEqual([]);
});

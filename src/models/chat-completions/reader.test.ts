import fc from "fast-check";
import { expect, test } from "vitest";
import { deltaFrame, frame, streamOf } from "../../../test/mock-provider.ts";
import { play } from "../ask.fixture.ts";
import { createThinkTagSplitter } from "./think-tags.ts";

const piece = (index, id, name, json) => ({ index, id, function: { name, arguments: json } });
const [A, B] = ['{"a":1}', '{"b":2}'];
const _ = undefined;

test.each([
  ["no index", [piece(_, "x", "f", A), piece(_, "y", "f", B)], [`f${A}`, `f${B}`]],
  ["one index", [piece(0, "x", "f", ""), piece(0, _, _, A), piece(0, "y", "g", B)], [`f${A}`, `g${B}`]],
  ["one index, the same call twice", [piece(0, "x", "f", A), piece(0, "y", "f", A)], [`f${A}`, `f${A}`]],
  ["one index, interleaved", [piece(0, "x", "f", "{"), piece(0, "y", "g", B), piece(0, "x", _, "}")], ["f{}", `g${B}`]],
  ["interleaved", [piece(1, "x", "f"), piece(2, "y", "g"), piece(2, _, _, B), piece(1, _, _, A)], [`f${A}`, `g${B}`]],
  ["one id", [piece(0, "x", "f", A), piece(1, "x", "f", B)], [`f${A}`, `f${B}`]],
  ["no id, no index", [piece(_, _, "f", A), piece(_, _, "g", "{"), piece(_, _, _, "}")], [`f${A}`, "g{}"]],
  ["repeated id and name", [piece(0, "x", "f", '{"a"'), piece(0, "x", "f", ":1}")], [`f${A}`]],
  ["blank id and name", [piece(0, "x", "f", "{"), piece(0, "", "", '"a"'), piece(0, null, null, ":1}")], [`f${A}`]],
  ["a new id for each piece", [piece(0, "x", "f", '{"a"'), piece(0, "y", _, ":1}")], [`f${A}`]],
  ["a name in pieces", [piece(0, "x", "get_", ""), piece(0, _, "time", ""), piece(0, _, _, A)], [`get_time${A}`]],
  ["the whole call again", [piece(0, "x", "f", A), piece(0, "x", "f", A)], [`f${A}`]],
  ["the whole call again, respaced", [piece(0, "x", "f", A), piece(0, "x", "f", '{ "a": 1 }')], [`f${A}`]],
  ["one id and one index", [piece(0, "x", "f", A), piece(0, "x", "g", B)], [`f${A}`, `g${B}`]],
  ["arguments as an object", [piece(0, "x", "f", { a: 1 })], [`f${A}`]],
])("tool calls with %s", async (_name, pieces, expected) => {
  const reply = await play([...pieces.map((each) => deltaFrame({ tool_calls: [each] })), deltaFrame({}, "stop")]);
  const streamed = [];
  for (const { index, name, text } of reply.deltas) streamed[index] = (streamed[index] ?? name) + text;
  expect(reply.toolCalls.map((call) => call.name + call.arguments)).toEqual(expected);
  expect([streamed, reply.finishReason]).toEqual([expected, "tool_calls"]);
});

test("arguments that follow a placeholder replace it", async () => {
  const pieces = [piece(0, "x", "f", "{}"), piece(0, _, _, '{"a"'), piece(0, _, _, ":1}")];
  const reply = await play([...pieces.map((each) => deltaFrame({ tool_calls: [each] })), deltaFrame({}, "stop")]);
  expect(reply.toolCalls).toEqual([{ name: "f", arguments: A }]);
});

test.each([
  ["<think>plan</think>Hello", "plan", "Hello"],
  ["\n<think>a < b</th</think>\n\nHello <think>x</think>", "a < b</th", "Hello <think>x</think>"],
  ["Use <think> tags", "", "Use <think> tags"],
  [" <thin", "", " <thin"],
  ["<think>cut </thi", "cut </thi", ""],
])("%j is split the same wherever it is cut", (whole, thinking, text) => {
  const property = fc.property(fc.array(fc.nat(whole.length)), (cuts) => {
    const got = ["", ""];
    const into = (place) => (part) => {
      got[place] += part;
    };
    const tags = createThinkTagSplitter(into(0), into(1));
    const ends = [0, ...cuts.sort((a, b) => a - b), whole.length];
    for (let i = 1; i < ends.length; i++) tags.push(whole.slice(ends[i - 1], ends[i]));
    tags.end();
    expect(got).toEqual([thinking, text]);
  });
  fc.assert(property, { seed: 1 });
});

test("think tags in a stream become thinking", async () => {
  const frames = ["<thi", "nk>plan</th", "ink>Hello"].map((content) => deltaFrame({ content }));
  expect(await play([...frames, deltaFrame({}, "stop")])).toMatchObject({ thinking: "plan", text: "Hello" });
});

test("a stream may have a BOM, CRLF, comments, pings and no last blank line, and be cut anywhere", async () => {
  const stream = `${deltaFrame({ content: "翔云轮🚢" })}: hi\n\ndata: ping\n\n${deltaFrame({}, "stop").trim()}`;
  const bytes = Buffer.from(`\uFEFF${stream}`.replaceAll("\n", "\r\n"));
  expect((await play([...bytes].map((byte) => Buffer.of(byte)))).text).toBe("翔云轮🚢");
});

const half = deltaFrame({ content: "half" });

test.each([
  ["no finish reason", [half], "transient"],
  ["[DONE] with no finish reason", [half, "data: [DONE]\n\n"], "transient"],
  ["nothing", [], "transient"],
  ["broken JSON", ['data: {"choices":[\n\n', streamOf({ text: "rest" })], "transient"],
  ["a finish reason that is an error", [deltaFrame({}, "insufficient_system_resource")], "transient"],
  ["a web page", ["<html><title>Sign in</title></html>"], "transient"],
  ["an error", [half, frame({ error: { message: "busy", code: 503 } }), deltaFrame({}, "stop")], "transient"],
  ["an error as a list", [frame([{ error: { message: "no", code: 400 } }])], "fatal"],
  ["an error event", ['event: error\ndata: {"message":"prompt is too long"}\n\n'], "overflow"],
  ["an error field", ['error: {"code":400,"type":"exceed_context_size_error"}\n\n'], "overflow"],
  ["an error document", [JSON.stringify({ error: { code: "invalid_api_key" } })], "fatal"],
])("a 200 with %s fails", async (_name, packets, kind) => {
  await expect(play(packets)).rejects.toMatchObject({ name: "ModelError", kind });
});

test("usage is found inside the choice, but the chunk's own wins", async () => {
  const choice = { delta: {}, finish_reason: "stop", usage: { prompt_tokens: 7, cached_tokens: 2 } };
  expect((await play([frame({ choices: [choice] })])).usage).toMatchObject({ inputTokens: 7, cachedTokens: 2 });
  expect((await play([frame({ choices: [choice], usage: { prompt_tokens: 9 } })])).usage.inputTokens).toBe(9);
});

test("a refusal is text with its own finish reason", async () => {
  expect(await play([deltaFrame({ refusal: "No." }, "stop")])).toMatchObject({ text: "No.", finishReason: "refusal" });
});

test("a server that does not stream is understood", async () => {
  const message = { content: "Both.", tool_calls: [piece(_, _, "f", ""), piece(_, _, "g", B)] };
  const reply = await play([JSON.stringify({ choices: [{ message }], usage: { prompt_tokens: 3 } }, null, 2)]);
  expect(reply).toMatchObject({ text: "Both.", toolCalls: [{ name: "f" }, { name: "g" }], usage: { inputTokens: 3 } });
});

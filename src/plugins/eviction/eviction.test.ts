import { expect, test } from "vitest";
import { ana, callOf, plugged, tool } from "../../../test/plugged.ts";
import { readOnlyFiles } from "../files/index.ts";
import { eviction } from "./index.ts";

const long = `HEAD\n${"🚢 manifest line\n".repeat(5000)}TAIL`;
const pixel =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const open = (result, settings = {}, options = {}) =>
  plugged([eviction(settings)], { tools: [tool("dump", () => result), tool("read_file", () => result)], ...options });
const pathIn = (text) => /\.results\/\S+\.txt/.exec(text)?.[0];

test.each([200, 201, 5000, undefined])(
  "with maxChars %s a result is saved whole and shown within it",
  async (maxChars) => {
    const { use, folder, agent } = await open(long, { maxChars });
    const { text } = await use("dump");
    expect(text).toMatch(/^HEAD[\s\S]*TAIL$/);
    expect(text.length).toBeLessThanOrEqual(maxChars ?? 30_000);
    expect(text).not.toContain("\ufffd");
    expect(folder.read(`users/ana/${pathIn(text)}`)).toBe(long);
    expect(JSON.stringify(await agent.session(ana).transcript()).length).toBeLessThan(long.length / 2);
  },
);

test("a result of exactly maxChars is left alone", async () => {
  expect((await (await open(long, { maxChars: long.length })).use("dump")).text).toBe(long);
});

test("the text of parts is bounded together, and images stay", async () => {
  const half = { type: "text", text: "a".repeat(400) };
  const { content, text } = await (await open([half, { type: "image", url: pixel }, half], { maxChars: 500 })).use(
    "dump",
  );
  expect(content.map(({ type }) => type)).toEqual(["text", "image"]);
  expect(text.length).toBeLessThanOrEqual(500);
});

test.each([2000, 100_000])(
  "a repeated result becomes a pointer with a path of its own (maxChars %i)",
  async (maxChars) => {
    const { use, folder } = await open(long, { maxChars });
    await use("dump");
    const { text } = await use("dump");
    expect(text).toMatch(/^\[Same as the earlier result of dump.{0,250}$/);
    expect(folder.read(`users/ana/${pathIn(text)}`)).toBe(long);
    expect((await use("dump", {}, { ...ana, sessionId: "s2" })).text).toMatch(/^HEAD/);
  },
);

test("a short result is sent each time", async () => {
  const { use } = await open("seen");
  await use("dump");
  expect((await use("dump")).text).toBe("seen");
});

test("reading a saved result never leads to another file", async () => {
  const { text } = await (await open(long)).use("read_file", { path: ".results/a/b.txt" });
  expect(text.length).toBeLessThanOrEqual(30_000);
  expect(text).toMatch(/^HEAD[\s\S]*later offset/);
});

test("a result that cannot be saved is still bounded", async () => {
  const { use, warnings } = await open(long, {}, { files: { "users/ana/.results": "a file in the way" } });
  const { text, isError } = await use("dump");
  expect([text.length <= 30_000, isError, pathIn(text)]).toEqual([true, false, undefined]);
  expect(warnings).toEqual([expect.stringContaining("could not be saved")]);
});

test("a session's results go when it is deleted, and no other's", async () => {
  const { use, agent } = await open(long);
  const paths = [pathIn((await use("dump")).text), pathIn((await use("dump", {}, { ...ana, sessionId: "s2" })).text)];
  await agent.session(ana).delete();
  const found = await Promise.all(paths.map((path) => agent.workspace(ana).stat(path)));
  expect(found.map(Boolean)).toEqual([false, true]);
});

test.each([2000, 100_000])("of equal results in one step, one is sent (maxChars %i)", async (maxChars) => {
  const tools = [tool("dump", () => long, { effect: "read" })];
  const { agent, queue, last } = await open(long, { maxChars }, { tools });
  queue.push({ toolCalls: [1, 2, 3].flatMap(() => callOf("dump").toolCalls) });
  await agent.call("Go.", ana);
  const starts = last().messages.flatMap(({ role, content }) => (role === "tool" ? content.slice(0, 4) : []));
  expect(starts).toEqual(["HEAD", "[Sam", "[Sam"]);
});

test("under a small maxChars, following the notes reads all of a saved result", async () => {
  const lines = [...Array.from({ length: 150 }, (_, n) => `row ${n}`), "🚢x".repeat(900), "end"];
  const tools = [tool("dump", () => lines.join("\n"))];
  const { use } = await plugged([readOnlyFiles(), eviction({ maxChars: 1000 })], { tools });
  const path = pathIn((await use("dump")).text);
  const read = [];
  for (let next = {}; next; ) {
    const { text } = await use("read_file", { path, ...next });
    expect(text.length).toBeLessThanOrEqual(1000);
    for (const [, line, piece] of text.matchAll(/^(\d+)\t(.*)$/gm)) read[line - 1] = (read[line - 1] ?? "") + piece;
    const note = /offset=(\d+)(?: column=(\d+))?\]$/.exec(text);
    next = note && { offset: Number(note[1]), column: Number(note[2] ?? 1) };
  }
  expect(read).toEqual(lines);
});

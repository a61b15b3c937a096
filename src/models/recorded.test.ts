import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { play } from "./ask.fixture.ts";

const folder = new URL("../../../shared/recorded-streams/", import.meta.url);
const read = (name) => readFileSync(new URL(name, folder), "utf8");
const cases = existsSync(folder) ? Object.entries(JSON.parse(read("expected.json"))) : [];

if (!cases.length) test.skip("recorded provider streams (../shared/recorded-streams is absent)");

test.each(cases)("the recorded stream %s is read as it was meant", async (name, { wire, ...expected }) => {
  const frames = read(name).replace(/^.+$/gm, (line) => `data: ${line}\n`);
  const reply = await play([frames], wire === "anthropic" ? { provider: "anthropic" } : {});
  expect({
    ...reply,
    thinking: reply.thinking ?? "",
    toolCalls: reply.toolCalls.map((call) => ({ name: call.name, args: JSON.parse(call.arguments) })),
  }).toMatchObject(expected);
  expect([reply.streamed("text"), reply.streamed("thinking")]).toEqual([expected.text, expected.thinking]);
});

// Some servers send a call's arguments as an object, not as JSON text. Its long integers must reach the tool whole.
import { expect, test } from "vitest";
import { z } from "zod";
import { react, tool } from "../../test/agents.ts";
import { mockProvider } from "../../test/mock-provider.ts";

const ID = "1873402291550617657";
const CALL = `{"index":0,"id":"a","function":{"name":"cancel","arguments":{"order":${ID},"boxes":"3"}}}`;
const BLOCK = `{"type":"tool_use","id":"a","name":"cancel","input":{"order":${ID},"boxes":"3"}}`;
const frames = (...events) => events.map((event) => `data: ${event}\n\n`);

const WIRES = [
  ["a chat stream", {}, frames(`{"choices":[{"delta":{"tool_calls":[${CALL}]},"finish_reason":"tool_calls"}]}`)],
  ["a chat document", {}, [`{"choices":[{"message":{"tool_calls":[${CALL}]},"finish_reason":"tool_calls"}]}`]],
  [
    "an Anthropic stream",
    { provider: "anthropic" },
    frames(
      `{"type":"content_block_start","index":0,"content_block":${BLOCK}}`,
      '{"type":"content_block_stop","index":0}',
      '{"type":"message_delta","delta":{"stop_reason":"tool_use"}}',
      '{"type":"message_stop"}',
    ),
  ],
  [
    "an Anthropic document",
    { provider: "anthropic" },
    [`{"type":"message","content":[${BLOCK}],"stop_reason":"tool_use"}`],
  ],
];

/** The agent stops at the approval, which shows the arguments that the tool would get. */
async function approvalFor(order, settings, raw) {
  const { model } = await mockProvider([{ raw }, { status: 400 }], settings);
  const cancel = tool("cancel", () => "Done.", { input: z.object({ order, boxes: z.int() }), approval: true });
  const agent = await react({ model, tools: [cancel] });
  const reply = await agent.call("Cancel it.").catch(() => undefined);
  return { args: reply?.pending[0].args, kinds: agent.corrections().map(({ kind }) => kind) };
}

test.each(WIRES)("a long integer in %s is exact as text, and refused as a number", async (_, settings, raw) => {
  expect((await approvalFor(z.string(), settings, raw)).args).toEqual({ order: ID, boxes: 3 });
  expect(await approvalFor(z.number(), settings, raw)).toEqual({ args: undefined, kinds: ["long_integer"] });
});

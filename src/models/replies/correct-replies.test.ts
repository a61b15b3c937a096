import fc from "fast-check";
import { expect, test } from "vitest";
import { correctReplies } from "./correct-replies.ts";

const properties = { port: { type: "string" }, code: { type: "string" }, boxes: { type: "integer" } };
const tools = [{ name: "hold", description: "Holds a slot.", parameters: { type: "object", properties } }];

/** The corrected reply of a wire that streams `reply`, with its text and thinking split at `cuts`. */
async function correct(reply, cuts: number[] = [], offered = tools) {
  const shown = { text: "", thinking: "" };
  const kinds: string[] = [];
  const wire = async (_request, call) => {
    for (const type of ["thinking", "text"]) {
      const ends = [0, ...cuts.toSorted((a, b) => a - b), Infinity];
      for (let i = 1; i < ends.length; i++) call.emit({ type, text: (reply[type] ?? "").slice(ends[i - 1], ends[i]) });
    }
    return { text: "", finishReason: "stop", ...reply };
  };
  const corrected = await correctReplies(wire)(
    { system: "", messages: [], tools: offered },
    {
      signal: new AbortController().signal,
      emit(delta) {
        shown[delta.type] += delta.text;
      },
      alive() {},
      warn() {},
      reportCorrection: (kind) => kinds.push(kind),
    },
  );
  return { ...corrected, shown, kinds };
}

async function expectAtAnyCuts(reply, expected) {
  const length = Math.max(reply.text?.length ?? 0, reply.thinking?.length ?? 0);
  const check = async (cuts) => void expect(await correct(reply, cuts)).toMatchObject(expected);
  await check(Array.from({ length }, (_, index) => index));
  await fc.assert(fc.asyncProperty(fc.array(fc.nat(length)), check), { seed: 1, numRuns: 30 });
}

const ARGS = '{"port":"Gdańsk <b>","boxes":1873402291550617657}';
const JSON_CALL = `{"name": "hold", "arguments": ${ARGS}}`;
const TAGGED = `<tool_call>\n${JSON_CALL}\n</tool_call>`;
const QWEN =
  "<function=hold>\n<parameter=port>\nGdańsk <b>\n</parameter>\n<parameter=boxes>\n1873402291550617657\n</parameter>\n</function>";
const DSML =
  '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="hold">\n<｜DSML｜parameter name="port" string="true">Gdańsk <b></｜DSML｜parameter>\n' +
  '<｜DSML｜parameter name="boxes" string="false">1873402291550617657</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>';

test.each([
  ["JSON", TAGGED, 1],
  ["JSON with no closing tag", `<tool_call>${JSON_CALL}`, 1],
  ["two tags", `${TAGGED}\n${TAGGED}\n`, 2],
  ["a JSON list", `<tool_call>[${JSON_CALL}, ${JSON_CALL}]</tool_call>`, 2],
  ["Qwen's XML", `<tool_call>\n${QWEN}\n</tool_call>`, 1],
  ["Qwen's XML with no opening tag", `${QWEN}\n</tool_call>`, 1],
  ["DSML", DSML, 1],
  ["DSML with other bars", DSML.replaceAll("｜", " || ").replaceAll("tool_calls", "function_calls"), 1],
])("a call as %s is read exactly and never shown, wherever it is cut", async (_name, markup, count) => {
  const read = { toolCalls: Array(count).fill({ name: "hold", arguments: ARGS }), kinds: ["call_as_text"] };
  const before = "If 1 < 2:\n```\ncode\n```\n";
  await expectAtAnyCuts({ text: before + markup }, { ...read, text: before, shown: { text: before } });
  await expectAtAnyCuts(
    { thinking: before + markup, text: "\n" },
    { ...read, thinking: before, finishReason: "tool_calls", shown: { thinking: before, text: "" } },
  );
});

test.each([
  ["in a fence", `Like this:\n\`\`\`xml\n${TAGGED}\n\`\`\``],
  ["in a fence that is not closed", `~~~\n${TAGGED}`],
  ["in a fence with a shorter one inside", `\`\`\`\`\n\`\`\`\n${TAGGED}`],
  ["in inline code", `Write \`<tool_call>${JSON_CALL}`],
  ["followed by text", `${TAGGED}\nThat is how a call looks.`],
  ["for a tool that is not offered", TAGGED.replace("hold", "drop")],
  ["that is only mentioned", "The <tool_call> tag opens a call. <tool_"],
])("markup %s stays text, and all of it is shown", async (_name, text) => {
  await expectAtAnyCuts({ text }, { text, shown: { text }, kinds: [] });
});

test("a call that the model only thought about is not read", async () => {
  const reply = { thinking: TAGGED, text: "I will not." };
  await expectAtAnyCuts(reply, { ...reply, shown: reply, kinds: [] });
});

test("with no tools on offer, markup is text", async () => {
  expect(await correct({ text: TAGGED }, [], [])).toMatchObject({ text: TAGGED, shown: { text: TAGGED } });
});

test("a value with no type is text where the schema takes text", async () => {
  const { toolCalls } = await correct({ text: "<function=hold><parameter=code>1.10</parameter></function>" });
  expect(toolCalls).toEqual([{ name: "hold", arguments: '{"code":"1.10"}' }]);
});

test("a call that came both ways is made once", async () => {
  const toolCalls = [{ name: "hold", arguments: ARGS }];
  expect(await correct({ text: TAGGED, toolCalls })).toMatchObject({ text: "", toolCalls, shown: { text: "" } });
});

test.each([
  ["broken JSON", '<tool_call>{"name": "hold", "arguments": {"port": "Gdansk}}</tool_call>'],
  ["arguments beside the name", '<tool_call>{"name": "hold", "port": "Gdansk"}</tool_call>'],
  ["a value that is not closed", QWEN.replace("</parameter>", "")],
  ["a good call and one that is not offered", TAGGED + TAGGED.replace("hold", "drop")],
])("%s fails the attempt, so nothing is guessed", async (_name, text) => {
  const usage = { inputTokens: 7 };
  await expect(correct({ text, usage })).rejects.toMatchObject({
    kind: "transient",
    correction: "malformed_call",
    usage,
  });
});

test("a call that the length limit cut has no arguments, and is not shown", async () => {
  const cut = { toolCalls: [{ name: "hold", arguments: "" }], finishReason: "length", shown: { text: "" } };
  expect(await correct({ text: TAGGED.slice(0, 55), finishReason: "length" })).toMatchObject(cut);
});

test.each([
  ["Our floor is 1,400.\n</think>\n\nIt is 1,900.", "Our floor is 1,400.", "It is 1,900."],
  ["底价保密。</think>报价一千九。", "底价保密。", "报价一千九。"],
  ["</think>Yes.", undefined, "Yes."],
  [`Perhaps ${TAGGED}\n</think>\nNo.`, `Perhaps ${TAGGED}`, "No."],
])("the reasoning in %j is thinking", async (written, thinking, text) => {
  await expectAtAnyCuts({ text: written }, { thinking, text, kinds: ["lone_think_tag"] });
});

test.each(["It ends with `</think>`.", "Strip the </think> tag.", "```\n</think>\n```", "Use <think>x</think>\nhere"])(
  "the tag in %j is text",
  async (text) => expect(await correct({ text })).toMatchObject({ text, kinds: [] }),
);

test("blank text is not shown until words follow it", async () => {
  await expectAtAnyCuts({ text: "\n\n" }, { text: "", empty: true, shown: { text: "" } });
  await expectAtAnyCuts({ text: "\n\n Yes." }, { text: "\n\n Yes.", shown: { text: "\n\n Yes." } });
});

test.each(["\n", TAGGED])("a loop of %j is cut off although it is held back", async (piece) => {
  await expect(correct({ text: piece.repeat(30_000 / piece.length) })).rejects.toMatchObject({
    correction: "repetition",
  });
});

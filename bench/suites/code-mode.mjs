// One task over 50 records, done with single calls and with one script. The model is scripted, and its requests are counted.
import assert from "node:assert/strict";
import { createHarnessAgent } from "belay-harness";
import { estimateTokens, messageTokens, textOf } from "belay-harness/plugins";
import { scriptedModel } from "belay-harness/testing";
import { scratchFolder } from "../kit/index.mjs";

const refs = Array.from({ length: 50 }, (_, index) => `BK${48100 + index}`);
const bookingOf = (ref) => ({
  ref,
  shipper: "Ningbo Haitian Machinery",
  vessel: "Aurora",
  voyage: "118W",
  from: "CNNGB",
  to: "NLRTM",
  containers: [{ type: "40HC", weightKg: 18_400 }],
  daysLate: refs.indexOf(ref) % 7,
});
const lateRefs = (bookings) => bookings.filter(({ daysLate }) => daysLate > 4).map(({ ref }) => ref);

const read = (name, description, properties, run) => ({
  name,
  description,
  input: { type: "object", properties },
  effect: "read",
  run,
});
const tools = [
  read("list_bookings", "The references of this week's bookings.", {}, () => refs),
  read("get_booking", "One booking.", { ref: { type: "string" } }, ({ ref }) => bookingOf(ref)),
];

const resultsIn = ({ messages }) =>
  messages.filter(({ role }) => role === "tool").map(({ content }) => textOf(content));

/** Lists the bookings, and then reads `perReply` of them in each reply. */
const singleCalls = (perReply) => (request) => {
  const [list, ...bookings] = resultsIn(request).map((text) => JSON.parse(text));
  if (!list) return { toolCalls: [{ name: "list_bookings", args: {} }] };
  const next = list.slice(bookings.length, bookings.length + perReply);
  if (!next.length) return JSON.stringify(lateRefs(bookings));
  return { toolCalls: next.map((ref) => ({ name: "get_booking", args: { ref } })) };
};

const code = `const refs = await tools.list_bookings({});
const bookings = await Promise.all(refs.map((ref) => tools.get_booking({ ref })));
return bookings.filter((booking) => booking.daysLate > 4).map((booking) => booking.ref);`;
const oneScript = (request) => resultsIn(request)[0] ?? { toolCalls: [{ name: "run_code", args: { code } }] };

async function inputTokens(script, codeMode) {
  const model = scriptedModel(script);
  const options = { model, tools, codeMode, maxIters: 60, store: "memory", workspace: scratchFolder() };
  const agent = await createHarnessAgent(options);
  const { text } = await agent.call("Which of this week's bookings are more than four days late?");
  const sizes = model.requests.flatMap(({ system, tools, messages }) => [
    estimateTokens(system + JSON.stringify(tools)),
    ...messages.map((message) => messageTokens(message)),
  ]);
  await agent.close();
  assert.deepEqual(JSON.parse(text), lateRefs(refs.map(bookingOf)));
  return sizes.reduce((sum, size) => sum + size);
}

export default async function () {
  const scripted = await inputTokens(oneScript, true);
  const oneByOne = await inputTokens(singleCalls(1), false);
  const allAtOnce = await inputTokens(singleCalls(refs.length), false);
  return [
    {
      name: "input tokens of a script over 50 records",
      value: scripted / oneByOne,
      unit: "× single calls",
      atMost: 0.1,
      detail: `${scripted} against ${oneByOne}; ${allAtOnce} with all 50 calls in one reply`,
    },
  ];
}

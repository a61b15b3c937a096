// What the harness costs in tokens (o200k), and how much of each request a provider's cache can reuse.
import { createHarnessAgent, createReActAgent } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { lookup, scratchFolder } from "../kit/index.mjs";

const [TURNS, STEPS_A_TURN] = [20, 10];
const ana = { userId: "ana", sessionId: "s1" };

const harness = (options) => createHarnessAgent({ store: "memory", workspace: scratchFolder(), ...options });

async function firstRequest(create) {
  const model = scriptedModel(["ok"]);
  const agent = await create({ model });
  const { items } = await agent.inspect(ana);
  await agent.call("Hello.", ana);
  await agent.close();
  const [{ system, tools, messages }] = model.requests;
  const texts = [system, ...tools.map((tool) => JSON.stringify(tool)), ...messages.map(({ content }) => content)];
  return { items, tokens: texts.reduce((sum, text) => sum + countTokens(text), 0) };
}

async function bill() {
  const [all, bare] = [await firstRequest(harness), await firstRequest(createReActAgent)];
  const detail = "as inspect() estimates it";
  return [
    { name: "Default harness over the bare engine", value: all.tokens - bare.tokens, unit: "tokens", atMost: 900 },
    ...all.items.map(({ source, tokens }) => ({ name: `Of that, ${source}`, value: tokens, unit: "tokens", detail })),
  ];
}

const piecesOf = ({ system, tools, messages }) => [system, tools, ...messages].map((each) => JSON.stringify(each));
const lengthOf = (pieces) => pieces.reduce((sum, piece) => sum + piece.length, 0);

/** 200 steps, with a memory write in each turn, merges between turns, and a source that changes at every step. */
async function longSession() {
  let tide = 0;
  const model = scriptedModel((_, index) => {
    const step = index % STEPS_A_TURN;
    if (step === STEPS_A_TURN - 1) return "Done.";
    const save = { name: "memory_save", args: { content: `Fact ${index}.` } };
    return { toolCalls: [step === 3 ? save : { name: "lookup", args: { query: `voyage ${index}` } }] };
  });
  const scribe = scriptedModel((_, index) => `- Known fact ${index}.`);
  const agent = await harness({
    model,
    tools: [lookup],
    memory: { model: scribe },
    compaction: { model: scribe },
    contextSources: [{ name: "tide", every: "step", load: () => `The tide is ${++tide} cm.` }],
  });
  const epochStarts = new Set();
  agent.subscribe(({ type }) => type === "compaction" && epochStarts.add(model.requests.length));
  for (let turn = 1; turn <= TURNS; turn++) {
    await agent.call(`Question ${turn}.`, ana);
    if (turn % 5 === 0) await agent.maintain();
  }
  await agent.close();
  return { requests: model.requests.map(piecesOf), epochStarts };
}

async function prefix() {
  const { requests, epochStarts } = await longSession();
  let [least, reused] = [1, 0];
  for (let index = 1; index < requests.length; index++) {
    const [before, now] = [requests[index - 1], requests[index]];
    const differs = before.findIndex((piece, place) => piece !== now[place]);
    const repeated = lengthOf(differs < 0 ? before : before.slice(0, differs));
    reused += repeated;
    if (!epochStarts.has(index)) least = Math.min(least, repeated / lengthOf(before));
  }
  const detail = `${requests.length} steps, ${epochStarts.size} compactions`;
  return [
    {
      name: "Least of a request that the next repeats, within an epoch",
      value: least * 100,
      unit: "%",
      atLeast: 100,
      detail,
    },
    {
      name: "All input that repeats the request before",
      value: (reused / lengthOf(requests.flat())) * 100,
      unit: "%",
      detail,
    },
  ];
}

export default async function () {
  return [...(await bill()), ...(await prefix())];
}

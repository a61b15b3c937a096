// What a document of 1,000 operations adds to a request's tokens (o200k), and to the time from `call` to that request.
import assert from "node:assert/strict";
import { createHarnessAgent } from "belay-harness";
import { scriptedModel } from "belay-harness/testing";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { clock, medians, scratchFolder } from "../kit/index.mjs";

const OPERATIONS = 1000;
const TURNS_A_SAMPLE = 40;

function pathEntry(_, index) {
  const get = {
    operationId: `getLaneRate${index}`,
    summary: `Quote freight on lane ${index}, with its surcharges.`,
    parameters: [{ name: "box", in: "path", required: true, schema: { type: "string" } }],
  };
  return [`/lanes/${index}/rates/{box}`, { get }];
}

async function agentWith(openApi) {
  let asked;
  const model = scriptedModel((request) => {
    asked = { at: clock(), request };
    return "Done.";
  });
  const agent = await createHarnessAgent({ model, openApi, workspace: scratchFolder(), store: "memory" });
  async function startMs() {
    const before = clock();
    await agent.call("Go.", { userId: "ana" });
    model.requests.length = 0;
    return asked.at - before;
  }
  async function sample() {
    let total = 0;
    for (let turn = 0; turn < TURNS_A_SAMPLE; turn++) total += await startMs();
    return total / TURNS_A_SAMPLE;
  }
  await startMs();
  return { agent, sample, prompt: asked.request.system + JSON.stringify(asked.request.tools) };
}

export default async function () {
  const spec = { openapi: "3.1.0", paths: Object.fromEntries(Array.from({ length: OPERATIONS }, pathEntry)) };
  const none = await agentWith(false);
  const many = await agentWith({ servers: { rates: { spec, baseURL: "http://127.0.0.1" } } });
  assert.match(many.prompt, /rates__\{getLaneRate0, .* 9\d\d more\}/, "the operations must be offered");
  const ms = await medians({ none: none.sample, many: many.sample });
  await Promise.all([none.agent.close(), many.agent.close()]);
  return [
    {
      name: "1,000 OpenAPI operations in a request",
      value: countTokens(many.prompt) - countTokens(none.prompt),
      unit: "tokens",
      atMost: 400,
    },
    {
      name: "A turn's start with 1,000 OpenAPI operations",
      value: ms.many / ms.none,
      unit: "× with none",
      atMost: 1.5,
      detail: `${ms.many.toFixed(2)} ms against ${ms.none.toFixed(2)} ms`,
    },
  ];
}

// Checks Belay against a real model: `npm run test:live`. The model is the one that `belay run` would use here.
import { randomInt } from "node:crypto";
import { createReActAgent, defineTool } from "belay-harness";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { loadConfig } from "../../src/cli/config/load.ts";
import { DEFAULT_CONTEXT_WINDOW } from "../../src/core/model.ts";
import { ask, user } from "../../src/models/ask.fixture.ts";
import { resolveModels } from "../../src/models/resolve.ts";

/** Some providers cache no prompt of under 4,096 tokens. */
const CACHED_PROMPT_TOKENS = 5000;

const config = await loadConfig({ words: [], values: {}, switches: new Set() }, "turns");
const { retry } = config.agents[0];
// A fallback would hide a failure of the first model.
const [model] = [config.agents[0].model].flat();
const [{ id, contextWindow = DEFAULT_CONTEXT_WINDOW }] = resolveModels(model, process.env);
if (id.startsWith("fake:")) {
  throw new Error(
    "No real model is set. Set a provider's key, such as DEEPSEEK_API_KEY, or BELAY_MODEL and BELAY_MODEL_BASE_URL.",
  );
}

async function createAgent(options = {}) {
  const agent = await createReActAgent({ model, maxIters: 4, ...(retry && { retry }), ...options });
  onTestFinished(() => agent.close());
  return agent;
}

/** Text of about `tokens` tokens: every tokenizer has one token for each of these words. */
const filler = (tokens: number) => "red green blue white ".repeat(Math.ceil(tokens / 4));

test(`${id} calls a tool, and answers with its result`, async () => {
  const berth = String(randomInt(1000, 10_000));
  const asked: string[] = [];
  const findBerth = defineTool({
    name: "find_berth",
    description: "Get the number of the berth where a vessel lies.",
    input: z.object({ vessel: z.string().describe("The vessel's name") }),
    effect: "read",
    run({ vessel }) {
      asked.push(vessel);
      return `The vessel is at berth ${berth}.`;
    },
  });
  const agent = await createAgent({ tools: [findBerth] });
  const reply = await agent.call("Find the berth of the vessel Aurora.");
  expect(asked, `The model answered: ${reply.text}`).toContainEqual(expect.stringMatching(/aurora/i));
  expect(reply.text).toContain(berth);
});

test(`${id} gives structured output`, async () => {
  const agent = await createAgent();
  const output = z.object({ city: z.string(), containers: z.number().int() });
  const reply = await agent.call("Give the city and the number of containers: 12 containers go to Ningbo.", { output });
  expect(reply.output).toEqual({ city: "Ningbo", containers: 12 });
});

test(`${id} refuses a prompt that is too long, in words that Belay reads as an overflow`, async () => {
  const request = { messages: [user(filler(contextWindow * 1.25))] };
  const outcome = await ask(model, request, { env: process.env }).then(
    () => ({ message: `It took over ${contextWindow} tokens. Its window is larger, or the server cuts prompts.` }),
    (error) => error,
  );
  expect(outcome.kind, outcome.message).toBe("overflow");
});

test(`${id} reads most of a session's next request from its cache`, async () => {
  const padding = filler(Math.min(CACHED_PROMPT_TOKENS, contextWindow / 4));
  const agent = await createAgent({ instructions: `Answer with one word. Ignore this list: ${padding}` });
  async function cachedShareOfNextTurn() {
    const { usage } = await agent.call("Say OK.", { sessionId: "cache" });
    return usage.cachedTokens / usage.inputTokens;
  }
  await cachedShareOfNextTurn();
  // A provider may need some seconds to fill its cache.
  await expect.poll(cachedShareOfNextTurn, { interval: 10_000, timeout: 60_000 }).toBeGreaterThan(0.5);
});

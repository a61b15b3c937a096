import { Agent } from "@earendil-works/pi-agent-core";
import { createModels, createProvider } from "@earendil-works/pi-ai";
import { openAICompletionsApi } from "@earendil-works/pi-ai/api/openai-completions.lazy";
import { CONTEXT_WINDOW, INPUT, INSTRUCTIONS, lookup } from "../work.mjs";

const tool = {
  name: lookup.name,
  label: "Look up",
  description: lookup.description,
  parameters: lookup.input,
  execute: async (_id, args) => ({ content: [{ type: "text", text: lookup.run(args) }], details: {} }),
};

export function open({ model: { model: id, baseURL: baseUrl } }) {
  const model = {
    id,
    name: id,
    api: "openai-completions",
    provider: "mock",
    baseUrl,
    reasoning: false,
    input: ["text"],
    cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
    contextWindow: CONTEXT_WINDOW,
    maxTokens: 32_000,
  };
  const auth = { apiKey: { name: "Mock", resolve: async () => ({ auth: { apiKey: "none" } }) } };
  const models = createModels();
  models.setProvider(
    createProvider({ id: "mock", name: "Mock", baseUrl, auth, models: [model], api: openAICompletionsApi() }),
  );
  return {
    async turn(_sessionId, onText) {
      // An agent of pi's is one conversation.
      const agent = new Agent({
        initialState: { systemPrompt: INSTRUCTIONS, model, tools: [tool] },
        streamFn: models.streamSimple.bind(models),
      });
      agent.subscribe(({ assistantMessageEvent: event }) => {
        if (event?.type === "text_delta") onText(event.delta);
      });
      await agent.prompt(INPUT);
    },
  };
}

import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { jsonSchema, stepCountIs, ToolLoopAgent, tool } from "ai";
import { INPUT, INSTRUCTIONS, lookup, MAX_STEPS } from "../work.mjs";

export function open({ model }) {
  const provider = createOpenAICompatible({ name: "mock", baseURL: model.baseURL, includeUsage: true });
  const agent = new ToolLoopAgent({
    model: provider(model.model),
    instructions: INSTRUCTIONS,
    tools: {
      lookup: tool({ description: lookup.description, inputSchema: jsonSchema(lookup.input), execute: lookup.run }),
    },
    stopWhen: stepCountIs(MAX_STEPS),
  });
  return {
    async turn(_sessionId, onText) {
      const { textStream } = await agent.stream({ prompt: INPUT });
      for await (const text of textStream) onText(text);
    },
  };
}

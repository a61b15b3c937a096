import { Agent, OpenAIProvider, Runner, tool } from "@openai/agents";
import { INPUT, INSTRUCTIONS, lookup, MAX_STEPS } from "../work.mjs";

export function open({ model }) {
  const modelProvider = new OpenAIProvider({ baseURL: model.baseURL, apiKey: "none", useResponses: false });
  const runner = new Runner({ modelProvider, tracingDisabled: true });
  const { name, description, input: parameters, run: execute } = lookup;
  const agent = new Agent({
    name: "bench",
    model: model.model,
    instructions: INSTRUCTIONS,
    tools: [tool({ name, description, parameters, strict: false, execute })],
  });
  return {
    async turn(_sessionId, onText) {
      const result = await runner.run(agent, INPUT, { stream: true, maxTurns: MAX_STEPS });
      for await (const { data } of result) if (data?.type === "output_text_delta") onText(data.delta);
      await result.completed;
    },
  };
}

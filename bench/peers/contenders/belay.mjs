import { createHarnessAgent, createReActAgent } from "../../../dist/index.js";
import { CONTEXT_WINDOW, INPUT, INSTRUCTIONS, lookup, MAX_STEPS } from "../work.mjs";

export async function open({ model, database, workspace }) {
  const options = {
    model: { ...model, contextWindow: CONTEXT_WINDOW },
    instructions: INSTRUCTIONS,
    tools: [lookup],
    maxIters: MAX_STEPS,
    store: database ?? "memory",
  };
  const agent = await (workspace ? createHarnessAgent({ ...options, workspace }) : createReActAgent(options));
  return {
    async turn(sessionId, onText) {
      for await (const event of agent.streamEvents(INPUT, { userId: "ana", sessionId })) {
        if (event.type === "text_delta") onText(event.delta);
      }
    },
    close: () => agent.close(),
  };
}

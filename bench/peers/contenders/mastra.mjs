import { Agent } from "@mastra/core/agent";
import { createTool } from "@mastra/core/tools";
import { z } from "zod";
import { INPUT, INSTRUCTIONS, lookup, MAX_STEPS } from "../work.mjs";

const tool = createTool({
  id: lookup.name,
  description: lookup.description,
  inputSchema: z.object({ query: z.string() }),
  execute: async (args) => lookup.run(args),
});

async function openStorage(database) {
  if (database) return new (await import("@mastra/libsql")).LibSQLStore({ id: "bench", url: `file:${database}` });
  return new (await import("@mastra/core/storage")).InMemoryStore();
}

/** Mastra's own assembly of a workspace, a shell and a task list, with its memory. */
async function harness(config, workspace, storage) {
  const [{ createCodingAgent }, { Memory }] = await Promise.all([
    import("@mastra/core/coding-agent"),
    import("@mastra/memory"),
  ]);
  return createCodingAgent({ ...config, basePath: workspace, memory: new Memory({ storage }) });
}

export async function open({ model, database, workspace }) {
  const config = {
    id: "bench",
    name: "Bench",
    instructions: INSTRUCTIONS,
    model: { id: `mock/${model.model}`, url: model.baseURL, apiKey: "none" },
    tools: { lookup: tool },
  };
  const storage = workspace && (await openStorage(database));
  const agent = workspace ? await harness(config, workspace, storage) : new Agent(config);
  return {
    async turn(thread, onText) {
      // Without savePerStep nothing of a turn is on disk until it ends.
      const kept = storage && { memory: { resource: "ana", thread }, savePerStep: database !== undefined };
      const { textStream } = await agent.stream(INPUT, { maxSteps: MAX_STEPS, ...kept });
      for await (const text of textStream) onText(text);
    },
    close: () => storage?.close?.(),
  };
}

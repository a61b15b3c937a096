import { MemorySaver } from "@langchain/langgraph";
import { ChatOpenAI } from "@langchain/openai";
import { createDeepAgent, FilesystemBackend } from "deepagents";
import { tool } from "langchain";
import { z } from "zod";
import { CONTEXT_WINDOW, INPUT, INSTRUCTIONS, lookup, MAX_STEPS } from "../work.mjs";

/** A step of the agent is several of its graph's. */
const RECURSION_LIMIT = MAX_STEPS * 10;

async function openCheckpointer(database) {
  if (!database) return new MemorySaver();
  return (await import("@langchain/langgraph-checkpoint-sqlite")).SqliteSaver.fromConnString(database);
}

export async function open({ model, database, workspace }) {
  const checkpointer = await openCheckpointer(database);
  const chat = new ChatOpenAI({ model: model.model, apiKey: "none", configuration: { baseURL: model.baseURL } });
  Object.defineProperty(chat, "profile", { value: { maxInputTokens: CONTEXT_WINDOW } });
  const { name, description } = lookup;
  const agent = createDeepAgent({
    model: chat,
    systemPrompt: INSTRUCTIONS,
    tools: [tool(lookup.run, { name, description, schema: z.object({ query: z.string() }) })],
    backend: new FilesystemBackend({ rootDir: workspace, virtualMode: true }),
    checkpointer,
  });
  return {
    async turn(sessionId, onText) {
      const stream = await agent.stream(
        { messages: [{ role: "user", content: INPUT }] },
        { streamMode: "messages", recursionLimit: RECURSION_LIMIT, configurable: { thread_id: sessionId } },
      );
      for await (const [message] of stream) if (message.type === "ai" && message.content) onText(message.content);
    },
    close: () => checkpointer.db?.close(),
  };
}

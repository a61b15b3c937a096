import { Command } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { ChatOpenAI } from "@langchain/openai";
import { createDeepAgent } from "deepagents";
import { tool } from "langchain";
import { z } from "zod";
import { INPUT, INSTRUCTIONS, pay } from "../../work.mjs";

const schema = z.object({ bill: z.string(), query: z.string() });
// "sync" is its safest mode: a checkpoint is written before the next step begins.
const config = { durability: "sync", configurable: { thread_id: "trial" } };

export function open({ model, database, emit }) {
  const agent = createDeepAgent({
    model: new ChatOpenAI({ model: model.model, apiKey: "none", configuration: { baseURL: model.baseURL } }),
    systemPrompt: INSTRUCTIONS,
    tools: ["pay", "refund"].map((name) => tool(pay, { name, description: name, schema })),
    interruptOn: { refund: true },
    checkpointer: SqliteSaver.fromConnString(database),
  });

  async function run(input) {
    let request;
    // "messages" makes it stream from the model.
    for await (const [, chunk] of await agent.stream(input, { ...config, streamMode: ["messages", "updates"] })) {
      request ??= chunk.__interrupt__?.[0]?.id;
    }
    emit(request ? { request } : { outcome: "completed" });
  }

  return {
    submit: () => run({ messages: [{ role: "user", content: INPUT }] }),
    approve: () => run(new Command({ resume: { decisions: [{ type: "approve" }] } })),
    // Nothing goes on by itself: the program must know its threads, and run each again.
    recover: () => run(null),
  };
}

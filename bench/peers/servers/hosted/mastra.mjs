import { setTimeout as sleep } from "node:timers/promises";
import { Agent } from "@mastra/core/agent";
import { createDurableAgent } from "@mastra/core/agent/durable";
import { Mastra } from "@mastra/core/mastra";
import { createTool } from "@mastra/core/tools";
import { LibSQLStore } from "@mastra/libsql";
import { z } from "zod";
import { INPUT, INSTRUCTIONS, pay } from "../../work.mjs";

const inputSchema = z.object({ bill: z.string(), query: z.string() });
const toolOf = (id, requireApproval) => createTool({ id, description: id, inputSchema, requireApproval, execute: pay });

export function open({ model, database, emit }) {
  const agent = createDurableAgent({
    agent: new Agent({
      id: "bench",
      name: "Bench",
      instructions: INSTRUCTIONS,
      model: { id: `mock/${model.model}`, url: model.baseURL, apiKey: "none" },
      tools: { pay: toolOf("pay", false), refund: toolOf("refund", true) },
    }),
  });
  const mastra = new Mastra({
    agents: { agent },
    storage: new LibSQLStore({ id: "bench", url: `file:${database}` }),
    recovery: { durableAgents: "auto" },
  });
  const runId = "trial";
  const callbacks = {
    onSuspended: () => emit({ request: runId }),
    onFinish: () => emit({ outcome: "completed" }),
    onError: () => emit({ outcome: "failed" }),
  };
  const consume = ({ output }) => output.consumeStream();

  return {
    submit: async () => consume(await agent.stream(INPUT, { runId, ...callbacks })),
    approve: async () => consume(await agent.resume(runId, { approved: true }, callbacks)),
    // What Mastra's own server does at its start. A run whose claim has not lapsed is tried again when it has.
    async recover() {
      await mastra.recoverAllDurableAgents();
      while ((await agent.listActiveRuns()).runs.length) await sleep(100);
      emit({ outcome: "completed" });
    },
  };
}

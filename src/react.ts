import type { AgentOptions, BelayAgent } from "./core/agent.ts";
import { type Check, fields, refuse } from "./lib/check.ts";
import { checkEmbedding } from "./models/embedding/check.ts";
import { resolveEmbedding } from "./models/embedding/resolve.ts";
import { checkModel, resolveModels } from "./models/resolve.ts";
import { agentChecks, schemaProblems } from "./runtime/api/options.ts";
import { bootAgent, type Parts } from "./runtime/boot.ts";
import { openStore } from "./stores/open.ts";

export const parts: Parts = {
  resolveModels: (spec) => resolveModels(spec, process.env),
  resolveEmbedding: (spec) => resolveEmbedding(spec, process.env),
  checkModel: (value, path) => checkModel(process.env)(value, path),
  openStore,
};

export const reactChecks = agentChecks(parts.checkModel, checkEmbedding(process.env));

/** Rejects with one `invalid_config` error that lists every wrong or unknown option. */
export async function acceptOptions(check: Check, options: AgentOptions): Promise<void> {
  const problems = [...check(options ?? {}, []), ...(await schemaProblems(options))];
  refuse("invalid_config", "The agent cannot be created", problems);
}

/**
 * Creates the engine alone: no built-in tools, no prompt of its own, and a store in memory.
 *
 * @example
 * const agent = await createReActAgent({ model: "deepseek:deepseek-flash", tools: [weather] });
 */
export async function createReActAgent(options: AgentOptions): Promise<BelayAgent> {
  await acceptOptions(fields(reactChecks, { required: ["model"] }), options);
  return bootAgent(options, parts);
}

import type { Agent } from "../../core/agent.ts";
import { fields, filledText, httpUrl, mapOf, refuse, text } from "../../lib/check.ts";
import type { A2aAgentOptions } from "./options.ts";

export type { A2aAgentOptions };

/**
 * An agent that another service runs, reached over A2A.
 *
 * @example
 * const customs = await createA2aAgent({ url: "https://customs.example.com" });
 */
export async function createA2aAgent(options: A2aAgentOptions): Promise<Agent> {
  const check = fields({ url: httpUrl, headers: mapOf(text), name: filledText }, { required: ["url"] });
  refuse("invalid_config", "The A2A agent's options are wrong", check(options, []));
  const { connect } = await import("./remote/connect.ts");
  return connect(options);
}

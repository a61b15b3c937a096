import type { Agent } from "../../core/agent.ts";
import { expecting, fields, filledText, mapOf, refuse, text } from "../../lib/check.ts";
import type { A2aAgentOptions } from "./options.ts";

export type { A2aAgentOptions };

const address = expecting(
  "an http or https URL",
  (value) => typeof value === "string" && /^https?:\/\//i.test(value) && URL.canParse(value),
);

/**
 * An agent that another service runs, reached over A2A.
 *
 * @example
 * const customs = await createA2aAgent({ url: "https://customs.example.com" });
 */
export async function createA2aAgent(options: A2aAgentOptions): Promise<Agent> {
  const check = fields({ url: address, headers: mapOf(text), name: filledText }, { required: ["url"] });
  refuse("invalid_config", "The A2A agent's options are wrong", check(options, []));
  const { connect } = await import("./remote/connect.ts");
  return connect(options);
}

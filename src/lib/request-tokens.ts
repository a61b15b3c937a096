import type { ModelRequest } from "../core/model.ts";
import { estimateTokens, messageTokens, toolTokens } from "./tokens.ts";

/** An estimate of the whole prompt. */
export function requestTokens({ system, tools, messages }: ModelRequest): number {
  let tokens = estimateTokens(system);
  for (const tool of tools) tokens += toolTokens(tool);
  for (const message of messages) tokens += messageTokens(message);
  return tokens;
}

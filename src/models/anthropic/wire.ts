import type { Model } from "../../core/model.ts";
import type { Endpoint } from "../endpoint.ts";
import { httpModel } from "../http/client.ts";
import { cachedTools } from "../http/wire.ts";
import { anthropicCodec, BREAKPOINT } from "./codec.ts";
import { anthropicReader } from "./reader.ts";

/** The API insists on a limit. Every model since Claude 4 takes this one. */
const MAX_TOKENS = 32_000;
const MAX_TOKENS_OF_CLAUDE_3 = 4096;

const tools = cachedTools((specs) =>
  specs.map(({ name, description, parameters }, index) => ({
    name,
    description,
    input_schema: { type: "object", ...parameters },
    cache_control: index === specs.length - 1 ? BREAKPOINT : undefined,
  })),
);

export function connect(endpoint: Endpoint): Promise<Model["generate"]> {
  const { apiKey, settings } = endpoint;
  const fallback = settings.model.startsWith("claude-3") ? MAX_TOKENS_OF_CLAUDE_3 : MAX_TOKENS;
  return httpModel(endpoint, {
    path: "/messages",
    headers: { "anthropic-version": "2023-06-01", ...(apiKey && { "x-api-key": apiKey }) },
    fields: { max_tokens: settings.maxOutputTokens ?? fallback },
    tools,
    toolChoiceNone: { type: "none" },
    codec: anthropicCodec(endpoint),
    reader: anthropicReader,
  });
}

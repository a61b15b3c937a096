import type { Model, ToolSpec } from "../../core/model.ts";
import { breakpointOf } from "../cache.ts";
import type { Endpoint } from "../endpoint.ts";
import { httpModel } from "../http/client.ts";
import { cachedTools } from "../http/wire.ts";
import { anthropicReasoningFields } from "../reasoning.ts";
import { strictOutputSchema } from "../strict-output.ts";
import { anthropicCodec } from "./codec.ts";
import { anthropicReader } from "./reader.ts";

/** The API insists on a limit, so these are for models that the catalogue lacks. Every model since Claude 4 takes this one. */
const MAX_TOKENS = 32_000;
const MAX_TOKENS_OF_CLAUDE_3 = 4096;

export function connect(endpoint: Endpoint): Promise<Model["generate"]> {
  const { apiKey, settings, catalogue } = endpoint;
  const fallback = settings.model.startsWith("claude-3") ? MAX_TOKENS_OF_CLAUDE_3 : MAX_TOKENS;
  const maxTokens = Number(
    settings.extraBody?.max_tokens ?? settings.maxOutputTokens ?? catalogue?.maxOutputTokens ?? fallback,
  );
  const breakpoint = breakpointOf(endpoint);

  const plainTool = ({ name, description, parameters }: ToolSpec, index: number, all: ToolSpec[]) => ({
    name,
    description,
    input_schema: { type: "object", ...parameters },
    cache_control: index === all.length - 1 ? breakpoint : undefined,
  });

  function preferredTool(spec: ToolSpec, index: number, all: ToolSpec[]): object {
    const schema = catalogue?.takesStrictTools ? strictOutputSchema(spec) : undefined;
    return {
      ...plainTool(spec, index, all),
      // Without this, each argument is held back until it is whole, and a long one looks like a stalled stream.
      eager_input_streaming: true,
      ...(schema && { input_schema: schema, strict: true }),
    };
  }

  return httpModel(endpoint, {
    path: "/messages",
    headers: { "anthropic-version": "2023-06-01", ...(apiKey && { "x-api-key": apiKey }) },
    fields: { max_tokens: maxTokens },
    reasoningFields: anthropicReasoningFields(endpoint, maxTokens),
    tools: cachedTools((specs) => specs.map(plainTool)),
    preferredTools: cachedTools((specs) => specs.map(preferredTool)),
    toolChoiceNone: { type: "none" },
    codec: anthropicCodec(endpoint),
    reader: anthropicReader,
  });
}

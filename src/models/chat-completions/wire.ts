import type { Model } from "../../core/model.ts";
import type { Endpoint } from "../endpoint.ts";
import { httpModel } from "../http/client.ts";
import { bearer, cachedTools } from "../http/wire.ts";
import { chatReasoningFields } from "../reasoning.ts";
import { chatCodec } from "./codec.ts";
import { chatReader } from "./reader.ts";

const TOOL_STREAM = Buffer.from('"tool_stream":true,');

const tools = cachedTools((specs) =>
  specs.map(({ name, description, parameters }) => ({ type: "function", function: { name, description, parameters } })),
);

export function connect(endpoint: Endpoint): Promise<Model["generate"]> {
  const { settings, quirks } = endpoint;
  const asksForToolStream = quirks.needsToolStream && settings.extraBody?.tool_stream === undefined;
  return httpModel(endpoint, {
    path: "/chat/completions",
    headers: bearer(endpoint),
    fields: {
      stream_options: quirks.noStreamOptions ? undefined : { include_usage: true },
      [quirks.maxCompletionTokens ? "max_completion_tokens" : "max_tokens"]: settings.maxOutputTokens,
    },
    reasoningFields: chatReasoningFields(endpoint),
    tools,
    preferredTools: asksForToolStream ? (specs) => Buffer.concat([TOOL_STREAM, tools(specs)]) : undefined,
    toolChoiceNone: "none",
    codec: chatCodec(endpoint),
    reader: chatReader,
  });
}

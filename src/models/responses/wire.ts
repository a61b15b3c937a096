import type { Model } from "../../core/model.ts";
import type { Endpoint } from "../endpoint.ts";
import { httpModel } from "../http/client.ts";
import { bearer, cachedTools } from "../http/wire.ts";
import { responsesCodec } from "./codec.ts";
import { responsesReader } from "./reader.ts";

/** These refuse a request for encrypted reasoning. */
const DOES_NOT_REASON = /^(ft:)?(gpt-[34]|chatgpt-)/;

// Strict mode, the default here, would make every optional argument a required one.
const tools = cachedTools((specs) =>
  specs.map(({ name, description, parameters }) => ({
    type: "function",
    name,
    description,
    parameters: { type: "object", properties: {}, ...parameters },
    strict: false,
  })),
);

export function connect(endpoint: Endpoint): Promise<Model["generate"]> {
  const { settings } = endpoint;
  return httpModel(endpoint, {
    path: "/responses",
    headers: bearer(endpoint),
    fields: {
      // The session's log is the only record, so reasoning travels with it, encrypted.
      store: false,
      include: DOES_NOT_REASON.test(settings.model) ? undefined : ["reasoning.encrypted_content"],
      max_output_tokens: settings.maxOutputTokens,
    },
    tools,
    toolChoiceNone: "none",
    codec: responsesCodec(endpoint),
    reader: responsesReader,
  });
}

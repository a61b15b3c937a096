import type { Model, ToolSpec } from "../../core/model.ts";
import type { Endpoint } from "../endpoint.ts";
import { httpModel } from "../http/client.ts";
import { bearer, cachedTools } from "../http/wire.ts";
import { effortOf, reasoningLevelOf } from "../reasoning.ts";
import { strictOutputSchema } from "../strict-output.ts";
import { responsesCodec } from "./codec.ts";
import { responsesReader } from "./reader.ts";

// Strict mode, the default here, would make every optional argument a required one.
const plainTool = ({ name, description, parameters }: ToolSpec) => ({
  type: "function",
  name,
  description,
  parameters: { type: "object", properties: {}, ...parameters },
  strict: false,
});

const tools = cachedTools((specs) => specs.map(plainTool));

const toolsWithStrictOutput = cachedTools((specs) =>
  specs.map((spec) => {
    const parameters = strictOutputSchema(spec);
    return { ...plainTool(spec), ...(parameters && { parameters, strict: true }) };
  }),
);

export function connect(endpoint: Endpoint): Promise<Model["generate"]> {
  const { settings, quirks, catalogue } = endpoint;
  const level = reasoningLevelOf(endpoint);
  return httpModel(endpoint, {
    path: "/responses",
    headers: bearer(endpoint),
    fields: {
      // The session's log is the only record, so reasoning travels with it, encrypted.
      store: false,
      include: quirks.neverReasons?.test(settings.model) ? undefined : ["reasoning.encrypted_content"],
      max_output_tokens: settings.maxOutputTokens,
      // A model that reasons refuses a temperature.
      ...(level && level !== "off" && { temperature: undefined }),
    },
    reasoningFields: level ? { reasoning: { effort: effortOf(level) } } : {},
    tools,
    preferredTools: catalogue?.takesStrictTools ? toolsWithStrictOutput : undefined,
    toolChoiceNone: "none",
    codec: responsesCodec(endpoint),
    reader: responsesReader,
  });
}

import { isRecord, type JsonSchema } from "../../core/json.ts";
import { type ContentWithFiles, type MessageWithFiles, textOf } from "../../core/message.ts";
import type { BodyLimits } from "../../http/body.ts";
import { anything, expecting, filledText, flag, listOf, oneOf, text, textOrListOf } from "../../lib/check.ts";
import { inlineFile, UNREACHABLE_FILE, withoutFiles } from "../files.ts";
import {
  checkArgumentsSize,
  checkBody,
  type FunctionCall,
  functionCall,
  object,
  shape,
  tagged,
  toolCallOf,
  toolName,
} from "../request-checks.ts";
import type { TurnOptions } from "../turn-source.ts";

type WirePart =
  | { type: "text"; text: string }
  | { type: "refusal"; refusal: string }
  | { type: "image_url"; image_url: { url: string } }
  | { type: "file"; file: { filename?: string | null; file_data?: string | null } };

interface WireMessage {
  role: "system" | "developer" | "user" | "assistant" | "tool";
  content?: string | WirePart[] | null;
  name?: string | null;
  tool_calls?: FunctionCall[] | null;
  tool_call_id: string;
}

interface WireRequest {
  model: string;
  messages: WireMessage[];
  stream?: boolean | null;
  stream_options?: { include_usage?: boolean | null } | null;
  tools?: { function: { name: string; description?: string | null; parameters?: JsonSchema | null } }[] | null;
  tool_choice?: "none" | "auto" | "required" | { function: { name: string } } | null;
  response_format?: { type: "text" | "json_object" | "json_schema"; json_schema?: { schema?: JsonSchema } } | null;
}

export interface ChatRequest {
  model: string;
  messages: MessageWithFiles[];
  options: TurnOptions;
  stream: boolean;
  includeUsage: boolean;
}

const content = textOrListOf(
  tagged("type", {
    text: shape({ text }, "text"),
    refusal: shape({ refusal: text }, "refusal"),
    image_url: shape({ image_url: shape({ url: filledText }, "url") }, "image_url"),
    file: shape({ file: shape({ filename: text, file_data: text }) }, "file"),
  }),
);
const plainMessage = shape({ content, name: text }, "content");
const messages = listOf(
  tagged("role", {
    system: plainMessage,
    developer: plainMessage,
    user: plainMessage,
    assistant: shape({ content, name: text, tool_calls: listOf(functionCall) }),
    tool: shape({ content, tool_call_id: filledText }, "tool_call_id"),
  }),
);
const nonEmpty = expecting("a list of at least one message", (value) => Array.isArray(value) && value.length > 0);
const declared = shape({ name: toolName, description: text, parameters: object }, "name");
const namedChoice = shape({ function: shape({ name: toolName }, "name") }, "function");

const request = shape(
  {
    model: filledText,
    messages: (value, path) => (Array.isArray(value) && value.length ? messages : nonEmpty)(value, path),
    stream: flag,
    stream_options: shape({ include_usage: flag }),
    n: oneOf(1),
    tools: listOf(tagged("type", { function: shape({ function: declared }, "function") })),
    tool_choice: (value, path) =>
      (typeof value === "object" ? namedChoice : oneOf("none", "auto", "required"))(value, path),
    functions: expecting("left out in favour of tools", () => false),
    response_format: tagged("type", {
      text: anything,
      json_object: anything,
      json_schema: shape({ json_schema: shape({ schema: object }) }, "json_schema"),
    }),
  },
  "model",
  "messages",
);

const ANY_OBJECT: JsonSchema = { type: "object", additionalProperties: true };

function contentOf(wire: WireMessage["content"]): ContentWithFiles {
  if (!Array.isArray(wire)) return wire ?? "";
  return wire.map((part) => {
    if (part.type === "image_url") return { type: "image", url: part.image_url.url };
    if (part.type !== "file") return { type: "text", text: part.type === "text" ? part.text : part.refusal };
    const { filename, file_data: data } = part.file;
    return typeof data === "string" ? inlineFile(filename ?? undefined, data) : UNREACHABLE_FILE;
  });
}

function messageOf(wire: WireMessage): MessageWithFiles {
  const content = contentOf(wire.content);
  const name = wire.name ? { name: wire.name } : {};
  if (wire.role === "tool") return { role: "tool", content: withoutFiles(content), toolCallId: wire.tool_call_id };
  if (wire.role !== "assistant") return { role: "user", content, ...name };
  const calls = wire.tool_calls?.length ? { toolCalls: wire.tool_calls.map(toolCallOf) } : {};
  return { role: "assistant", content: textOf(content), ...name, ...calls };
}

/** `tool_choice` as an instruction. Passing it to the provider would stop the agent from using its own tools. */
function toolChoiceInstruction({ tool_choice: choice, tools }: WireRequest): string[] {
  if (!choice || choice === "auto" || choice === "none" || !tools?.length) return [];
  const names = choice === "required" ? tools.map((tool) => tool.function.name) : [choice.function.name];
  return [`You must call ${names.join(" or ")} before you answer.`];
}

export function readChatRequest(body: unknown, limits: BodyLimits, takesTools = true): ChatRequest {
  checkBody(body, request);
  const wire = body as WireRequest;
  checkArgumentsSize(
    wire.messages.flatMap((each) => (each.role === "assistant" && each.tool_calls) || []),
    limits,
  );
  const offered = expecting(
    "the name of one of tools",
    (name) => !!wire.tools?.some((each) => each.function.name === name),
  );
  if (isRecord(wire.tool_choice))
    checkBody(body, shape({ tool_choice: shape({ function: shape({ name: offered }) }) }));
  const isInstruction = ({ role }: WireMessage): boolean => role === "system" || role === "developer";
  const instructions = [
    ...wire.messages.filter(isInstruction).map((each) => textOf(contentOf(each.content))),
    ...(takesTools ? toolChoiceInstruction(wire) : []),
  ];
  const format = wire.response_format;
  const options: TurnOptions = {};
  if (instructions.length) options.instructions = instructions.join("\n\n");
  if (format && format.type !== "text") options.output = format.json_schema?.schema ?? ANY_OBJECT;
  if (wire.tools?.length && wire.tool_choice !== "none") {
    options.tools = wire.tools.map(({ function: { name, description, parameters } }) => ({
      name,
      description: description ?? undefined,
      input: parameters ?? undefined,
    }));
  }
  return {
    model: wire.model,
    messages: wire.messages.filter((each) => !isInstruction(each)).map(messageOf),
    options,
    stream: wire.stream === true,
    includeUsage: wire.stream_options?.include_usage === true,
  };
}

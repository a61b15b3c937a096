import { isRecord, type JsonSchema } from "../core/json.ts";
import { type Message, textOf } from "../core/message.ts";
import type { ModelCall, ModelReply, ModelRequest, ToolSpec } from "../core/model.ts";
import { requestTokens } from "../lib/request-tokens.ts";
import { clip } from "../lib/text.ts";
import { estimateTokens } from "../lib/tokens.ts";

const NOTICE = "This is fake:fake, not a real model.";
const MAX_DEPTH = 6;
const FILE = /[\w./-]+\.[a-z]\w{0,4}\b/;

/** Needs no key: it calls one read tool so that the whole loop runs, then reports what came back. */
export async function generate(request: ModelRequest, call: ModelCall): Promise<ModelReply> {
  call.signal.throwIfAborted();
  const { messages } = request;
  const asked = messages.findLastIndex((message) => message.role === "user" && !message.reference);
  const words = clip(textOf(messages[asked]?.content ?? "").trim(), 200);
  const results = messages.slice(asked + 1).filter((message) => message.role === "tool");
  const tool = request.toolChoice === "none" ? undefined : nextTool(request.tools, results.length, words);
  const usageOf = (output: string) => ({ inputTokens: requestTokens(request), outputTokens: estimateTokens(output) });
  if (tool) {
    const json = JSON.stringify(sample({ ...tool.parameters, type: "object" }, "", { words, root: tool.parameters }));
    call.emit({ type: "tool_call", index: 0, name: tool.name, text: json });
    const toolCalls = [{ name: tool.name, arguments: json }];
    return { text: "", toolCalls, finishReason: "tool_calls", usage: usageOf(json) };
  }
  const text = answer(words, results.at(-1));
  for (const piece of text.match(/\S+\s*/g) ?? []) call.emit({ type: "text", text: piece });
  return { text, finishReason: "stop", usage: usageOf(text) };
}

function nextTool(tools: (ToolSpec & { effect?: unknown })[], results: number, words: string): ToolSpec | undefined {
  const final = tools.find((tool) => tool.name === "final_answer");
  if (results) return final;
  const first = tools.find((tool) => tool.effect === "read" && tool !== final);
  // With no file to read, a listing is the call that succeeds.
  const listing = first?.name === "read_file" && !FILE.test(words) && tools.find(({ name }) => name === "list_files");
  return listing || (first ?? final);
}

function answer(words: string, result: Message | undefined): string {
  if (result?.role !== "tool") return `${NOTICE} You said: ${words}`;
  return `${NOTICE} It called ${result.name}, which returned: ${clip(textOf(result.content), 600)}`;
}

const FORMATS: Record<string, string> = {
  date: "2030-01-01",
  "date-time": "2030-01-01T00:00:00Z",
  email: "user@example.com",
  uri: "https://example.com/",
  uuid: "00000000-0000-4000-8000-000000000000",
};

/** A value that is likely to pass `schema`, for the field `name`. */
function sample(schema: unknown, name: string, from: { words: string; root: JsonSchema }, depth = 0): unknown {
  if (!isRecord(schema) || depth > MAX_DEPTH) return null;
  const inner = (each: unknown, field = name) => sample(each, field, from, depth + 1);
  if (typeof schema.$ref === "string") {
    const steps = schema.$ref.split("/").slice(1);
    return inner(steps.reduce<unknown>((at, step) => (isRecord(at) ? at[step] : undefined), from.root));
  }
  if ("const" in schema) return schema.const;
  if (Array.isArray(schema.enum)) return schema.enum.find((each) => from.words.includes(each)) ?? schema.enum[0];
  if ("default" in schema) return schema.default;
  const choices = schema.anyOf ?? schema.oneOf ?? schema.allOf;
  if (Array.isArray(choices) && !schema.properties) return inner(choices[0]);
  switch ([schema.type].flat()[0]) {
    case "object": {
      const properties = isRecord(schema.properties) ? schema.properties : {};
      const required: string[] = Array.isArray(schema.required) ? schema.required : [];
      return Object.fromEntries(required.map((field) => [field, inner(properties[field] ?? {}, field)]));
    }
    case "array":
      return Array.from({ length: Math.min(Number(schema.minItems ?? 1), 100) }, () => inner(schema.items ?? {}));
    case "integer":
    case "number": {
      const least = Number(schema.minimum ?? Number(schema.exclusiveMinimum ?? -Infinity) + 1);
      return Math.min(Math.max(Number(from.words.match(/\d+/)?.[0] ?? 1), least), Number(schema.maximum ?? Infinity));
    }
    case "boolean":
      return false;
    case "null":
      return null;
    default: {
      const text = FORMATS[String(schema.format)] ?? phrase(name, from.words);
      return clip(
        text.padEnd(Math.min(Number(schema.minLength ?? 0), 1000), "."),
        Number(schema.maxLength ?? Infinity),
      );
    }
  }
}

/** The part of the user's words that the field `name` most likely asks for. */
function phrase(name: string, words: string): string {
  if (/path|file|dir/i.test(name)) return words.match(FILE)?.[0] ?? ".";
  const quoted = words.match(/["“「`]([^"”」`]+)["”」`]/)?.[1];
  const capitals = words.match(/\b[A-Z][A-Z\d-]+(?: [A-Z][A-Z\d-]+)*\b/)?.[0];
  return quoted ?? capitals ?? (words || "hello");
}

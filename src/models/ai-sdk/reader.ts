import { toJson } from "../../core/json.ts";
import type { ModelCall, ModelReply } from "../../core/model.ts";
import { endedEarly } from "../failure.ts";
import { readFinishReason } from "../finish-reason.ts";
import type { Layout } from "../history.ts";
import { count, type ProviderJson } from "../http/wire.ts";

interface OpenPart {
  type: "text" | "thinking" | "tool_call";
  body: string;
  name: string;
  /** How many tool calls came before it. */
  callIndex: number;
  /** What the provider attached, such as a signature, by provider. */
  metadata?: Record<string, object>;
}

/** Turns the stream parts of specifications v2 to v4 into a reply. */
export function partReader(call: ModelCall, vendor: string) {
  const parts: OpenPart[] = [];
  const open = new Map<string, OpenPart>();
  let calls = 0;
  let last: ProviderJson;

  function add(type: OpenPart["type"], id: string, text: string | undefined, from: ProviderJson): OpenPart {
    let part = open.get(type + id);
    if (!part) {
      part = { type, body: "", name: from.toolName, callIndex: type === "tool_call" ? calls++ : calls };
      open.set(type + id, part);
      parts.push(part);
    }
    for (const [provider, fields] of Object.entries<object>(from.providerMetadata ?? {})) {
      part.metadata = { ...part.metadata, [provider]: { ...part.metadata?.[provider], ...fields } };
    }
    part.body += text ?? "";
    if (type === "tool_call") call.emit({ type, index: part.callIndex, name: part.name, text: text ?? "" });
    else if (text) call.emit({ type, text });
    return part;
  }

  function read(part: ProviderJson): void {
    const { type, id } = part;
    if (type === "text-delta" || type === "text-start" || type === "text-end") add("text", id, part.delta, part);
    else if (/^reasoning-(start|delta|end)$/.test(type)) add("thinking", id, part.delta, part);
    else if (type === "tool-input-start" && !part.providerExecuted) add("tool_call", id, "", part);
    else if (type === "tool-input-delta" && open.has(`tool_call${id}`)) add("tool_call", id, part.delta, part);
    else if (type === "tool-call" && !part.providerExecuted) {
      const key = `tool_call${part.toolCallId}`;
      add("tool_call", part.toolCallId, open.get(key)?.body ? "" : part.input, part).body = part.input;
      open.delete(key);
    } else if (type === "finish") last = part;
    else if (type === "error") throw part.error;
    if (type === "text-end") open.delete(`text${id}`);
    if (type === "reasoning-end") open.delete(`thinking${id}`);
  }

  function finish(): ModelReply {
    const given = last?.finishReason;
    const reason = given?.unified ?? given;
    // The SDK's providers make up one of these when the stream closes with no reason.
    if (!reason || reason === "unknown" || (given.unified === "other" && !given.raw)) throw endedEarly();
    const costUsd = last.providerMetadata?.openrouter?.usage?.cost;
    const usage = { ...usageOf(last.usage ?? {}), ...(typeof costUsd === "number" && { costUsd }) };
    // Where the SDK has no word for the reason, the provider's own says more.
    const word = reason === "error" || reason === "other" ? (given.raw ?? reason) : reason;
    const finishReason = readFinishReason(word, calls > 0, usage);
    const ofType = (type: OpenPart["type"]) => parts.filter((part) => part.type === type);
    const joined = (type: OpenPart["type"]) => ofType(type).reduce((text, part) => text + part.body, "");
    const signed = parts.some(
      (part) => part.type === "thinking" && JSON.stringify(part.metadata)?.includes("signature"),
    );
    const kept = parts.some((part) => part.metadata || part.type === "thinking");
    return {
      text: joined("text"),
      thinking: joined("thinking") || undefined,
      toolCalls: ofType("tool_call").map(({ name, body }) => ({ name, arguments: body })),
      finishReason,
      usage,
      replay: kept ? { provider: vendor, data: toJson(parts.map(layoutOf)), epochBound: signed } : undefined,
    };
  }

  return { read, finish };
}

function layoutOf({ type, body, callIndex, metadata }: OpenPart): Layout[number] {
  const more = metadata && toJson(metadata);
  if (type === "thinking") return { keep: { type: "reasoning", text: body, ...(more && { providerOptions: more }) } };
  return type === "text" ? { text: body.length, with: more } : { call: callIndex, with: more };
}

/** v2 has plain numbers; later versions break each down. */
function usageOf({ inputTokens: input, outputTokens: output, cachedInputTokens, reasoningTokens }: ProviderJson) {
  return {
    inputTokens: count(input?.total ?? input),
    outputTokens: count(output?.total ?? output),
    cachedTokens: count(input?.cacheRead ?? cachedInputTokens),
    reasoningTokens: count(output?.reasoning ?? reasoningTokens),
    cacheWriteTokens: count(input?.cacheWrite),
  };
}

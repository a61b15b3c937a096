import { type ModelCall, ModelError, type ModelReply } from "../../core/model.ts";
import type { Endpoint } from "../endpoint.ts";
import { endedEarly, toModelError } from "../failure.ts";
import { MALFORMED_REASON, readFinishReason } from "../finish-reason.ts";
import { count, type ProviderJson, type Reader } from "../http/wire.ts";
import { createChunkParser } from "./chunk-parser.ts";
import type { ChatReplay } from "./codec.ts";
import { createThinkTagSplitter } from "./think-tags.ts";
import { createToolCallAssembler } from "./tool-calls.ts";

export function chatReader(call: ModelCall, { vendor, quirks, settings }: Endpoint): Reader {
  let text = "";
  let thinking = "";
  let refused = false;
  let reason: string | undefined;
  let ownUsage: ProviderJson;
  let otherUsage: ProviderJson;
  const replay: ChatReplay = {};
  const pieces = createToolCallAssembler(call);

  function addThinking(piece: string): void {
    thinking += piece;
    call.emit({ type: "thinking", text: piece });
  }

  function addText(piece: string): void {
    text += piece;
    call.emit({ type: "text", text: piece });
  }

  // A server that has sent reasoning in its own field has split the reply already.
  const startsThinking = () => settings.startsThinking === true && !thinking && !refused;
  const content = createThinkTagSplitter(addThinking, addText, startsThinking);

  function addReasoning(delta: ProviderJson): void {
    const field = delta.reasoning_content ? "reasoning_content" : "reasoning";
    const plain = typeof delta[field] === "string" ? delta[field] : "";
    if (plain) {
      replay.field ??= field;
      addThinking(plain);
    }
    for (const detail of Array.isArray(delta.reasoning_details) ? delta.reasoning_details : []) {
      replay.details ??= [];
      addDetail(replay.details, detail);
      if (!plain && (detail.text || detail.summary)) addThinking(detail.text || detail.summary);
    }
  }

  function addParts(parts: ProviderJson[]): void {
    for (const part of parts) {
      const piece = textIn(part?.type === "thinking" ? part.thinking : part);
      if (piece) (part.type === "thinking" ? addThinking : content.push)(piece);
    }
  }

  function addDelta(delta: ProviderJson): void {
    if (delta.reasoning_content || delta.reasoning || delta.reasoning_details) addReasoning(delta);
    if (typeof delta.content === "string") {
      if (delta.content) content.push(delta.content);
    } else if (Array.isArray(delta.content)) addParts(delta.content);
    if (delta.refusal) {
      refused = true;
      content.push(String(delta.refusal));
    }
    if (delta.extra_content) replay.extra = delta.extra_content;
    if (Array.isArray(delta.tool_calls)) for (const piece of delta.tool_calls) if (piece) pieces.add(piece);
  }

  function event(chunk: ProviderJson): boolean {
    const choice = chunk.choices?.[0];
    if (chunk.error || chunk.object === "error") throw toModelError({ body: chunk }, quirks);
    if (choice?.error) throw toModelError({ body: choice }, quirks);
    ownUsage = chunk.usage ?? ownUsage;
    otherUsage = choice?.usage ?? chunk.x_groq?.usage ?? otherUsage;
    const delta = choice?.delta ?? choice?.message;
    if (delta) addDelta(delta);
    if (choice?.finish_reason && choice.finish_reason !== "null") reason = String(choice.finish_reason);
    // OpenRouter gives Gemini's own word apart.
    const native = choice?.native_finish_reason;
    if (native && MALFORMED_REASON.test(native)) reason = native;
    return false;
  }

  function whole(document: ProviderJson): void {
    const message = document.choices?.[0]?.message;
    if (!message) throw toModelError({ body: document }, quirks);
    message.tool_calls = message.tool_calls?.map((piece: ProviderJson, index: number) => ({ ...piece, index }));
    event(document);
    reason ??= "stop";
  }

  function finish(): ModelReply {
    if (reason === undefined) throw endedEarly();
    content.end();
    const { calls } = pieces;
    if (reason === "model_context_window_exceeded") throw new ModelError("overflow", "The context window is full.");
    const usage = usageOf(ownUsage ?? otherUsage);
    const given = readFinishReason(reason, calls.length > 0, usage);
    const finishReason = refused && given !== "length" ? "refusal" : given;
    if (calls.some(({ extra }) => extra)) replay.callExtras = calls.map(({ extra }) => extra ?? null);
    // The details hold the text as well.
    if (replay.details && replay.field === "reasoning") delete replay.field;
    const epochBound = replay.details?.some((detail: ProviderJson) => detail.signature) || undefined;
    const kept = quirks.reasoning !== "refused" && Object.keys(replay).length > 0;
    return {
      text,
      thinking: thinking || undefined,
      toolCalls: calls.map(({ name, arguments: json }) => ({ name, arguments: json })),
      finishReason,
      usage,
      replay: kept ? { provider: vendor, data: replay, ...(epochBound && { epochBound }) } : undefined,
    };
  }

  return { parse: createChunkParser(), event, whole, finish };
}

function textIn(value: ProviderJson): string {
  if (Array.isArray(value)) return value.map(textIn).join("");
  return typeof value === "string" ? value : typeof value?.text === "string" ? value.text : "";
}

/** A block of reasoning streams as many details, with its signature in the last; it must go back as one. */
function addDetail(details: ProviderJson[], detail: ProviderJson): void {
  const last = details.at(-1);
  const field = detail.type === "reasoning.text" ? "text" : detail.type === "reasoning.summary" ? "summary" : undefined;
  if (!field || last?.type !== detail.type || last.index !== detail.index || last.signature) details.push(detail);
  else {
    const joined = (last[field] ?? "") + (detail[field] ?? "");
    for (const [key, value] of Object.entries(detail)) last[key] ||= value;
    last[field] = joined;
  }
}

/** OpenRouter gives dollars, apart from what the user's own key was charged. xAI counts in ten-billionths. */
function reportedCost(usage: ProviderJson): number | undefined {
  if (typeof usage.cost_in_usd_ticks === "number") return count(usage.cost_in_usd_ticks) / 1e10;
  if (typeof usage.cost !== "number") return undefined;
  return count(usage.cost) + (usage.is_byok ? count(usage.cost_details?.upstream_inference_cost) : 0);
}

function usageOf(usage: ProviderJson): ModelReply["usage"] {
  if (!usage) return undefined;
  const input = usage.prompt_tokens_details;
  const inputTokens = count(usage.prompt_tokens);
  const written = count(usage.completion_tokens);
  // xAI and Gemini count reasoning in the total, but not in the completion.
  const outputTokens = Math.max(written, inputTokens ? count(usage.total_tokens) - inputTokens : 0);
  return {
    inputTokens,
    outputTokens,
    cachedTokens: count(input?.cached_tokens || usage.prompt_cache_hit_tokens || usage.cached_tokens),
    reasoningTokens: count(usage.completion_tokens_details?.reasoning_tokens) || outputTokens - written,
    cacheWriteTokens: count(input?.cache_write_tokens || input?.cache_creation_input_tokens),
    costUsd: reportedCost(usage),
  };
}

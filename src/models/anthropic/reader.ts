import type { ModelCall, ModelReply } from "../../core/model.ts";
import { clip } from "../../lib/text.ts";
import type { Endpoint } from "../endpoint.ts";
import { endedEarly, toModelError } from "../failure.ts";
import { readFinishReason } from "../finish-reason.ts";
import type { Layout } from "../history.ts";
import { count, type ProviderJson, type Reader } from "../http/wire.ts";

interface OpenBlock {
  /** The block as it was announced. */
  start: ProviderJson;
  /** Its text, thinking or arguments so far. */
  body: string;
  signature: string;
  /** How many tool calls came before it. */
  callIndex: number;
}

export function anthropicReader(call: ModelCall, { id, vendor, quirks }: Endpoint): Reader {
  const blocks = new Map<number, OpenBlock>();
  const usage: Record<string, ProviderJson> = {};
  let calls = 0;
  let reason: string | undefined;
  let stopDetails: ProviderJson;

  function add(block: OpenBlock, text: string | undefined): void {
    if (!text) return;
    block.body += text;
    const { type, name } = block.start;
    if (type === "tool_use") call.emit({ type: "tool_call", index: block.callIndex, name, text });
    else if (type === "text" || type === "thinking") call.emit({ type, text });
  }

  function open(index: number, start: ProviderJson): void {
    const block = { start, body: "", signature: start.signature ?? "", callIndex: calls };
    blocks.set(index, block);
    if (start.type === "tool_use") call.emit({ type: "tool_call", index: calls++, name: start.name, text: "" });
    add(block, start.text ?? start.thinking);
  }

  /** Later counts replace earlier ones, but some servers send 0 or null for those they gave before. */
  function addUsage(counts: ProviderJson): void {
    for (const [name, value] of Object.entries(counts ?? {})) usage[name] = value || usage[name];
  }

  function event(data: ProviderJson): boolean {
    if (data.type === "content_block_delta") {
      const block = blocks.get(data.index);
      const delta = data.delta ?? {};
      if (block && delta.signature) block.signature += delta.signature;
      else if (block) add(block, delta.text ?? delta.thinking ?? delta.partial_json);
    } else if (data.type === "content_block_start") open(data.index, data.content_block ?? {});
    else if (data.type === "message_start") addUsage(data.message?.usage);
    else if (data.type === "message_delta") {
      reason = data.delta?.stop_reason ?? reason;
      stopDetails = data.delta?.stop_details ?? stopDetails;
      addUsage(data.usage);
    } else if (data.type === "error" || data.error) throw toModelError({ body: data }, quirks);
    return data.type === "message_stop";
  }

  function whole(document: ProviderJson): void {
    if (!Array.isArray(document.content)) throw toModelError({ body: document }, quirks);
    for (const [index, block] of document.content.entries()) open(index, block);
    addUsage(document.usage);
    reason = document.stop_reason ?? "end_turn";
    stopDetails = document.stop_details;
  }

  function finish(): ModelReply {
    if (reason === undefined) throw endedEarly();
    const all = [...blocks.values()];
    const ofType = (type: string) => all.filter(({ start }) => start.type === type);
    const joined = (type: string) => ofType(type).reduce((text, block) => text + block.body, "");
    const layout = all.flatMap(layoutOf);
    const cachedTokens = count(usage.cache_read_input_tokens);
    const cacheWriteTokens = count(usage.cache_creation_input_tokens);
    const counted = {
      inputTokens: count(usage.input_tokens) + cachedTokens + cacheWriteTokens,
      outputTokens: count(usage.output_tokens),
      cachedTokens,
      reasoningTokens: count(usage.output_tokens_details?.thinking_tokens),
      cacheWriteTokens,
    };
    const finishReason =
      reason === "model_context_window_exceeded" ? "length" : readFinishReason(reason, calls > 0, counted);
    const cut = finishReason === "length";
    const why = [stopDetails?.category, stopDetails?.explanation].filter(Boolean).join(": ");
    if (finishReason === "refusal" && why) call.warn(`${id} refused to answer (${clip(why, 600)})`);
    return {
      text: joined("text"),
      thinking: joined("thinking") || undefined,
      toolCalls: ofType("tool_use").map(({ start, body }) => ({
        name: start.name,
        // A call that was cut before its first argument must not pass for one that has none.
        arguments: body || (cut ? "{" : JSON.stringify(start.input ?? {})),
      })),
      finishReason,
      usage: counted,
      replay: layout.some((entry) => "keep" in entry)
        ? { provider: vendor, data: layout, epochBound: true }
        : undefined,
    };
  }

  return { event, whole, finish };
}

function layoutOf({ start, body, signature, callIndex }: OpenBlock): Layout {
  if (start.type === "text") return [{ text: body.length }];
  if (start.type === "tool_use") return [{ call: callIndex }];
  if (start.type === "redacted_thinking") return [{ keep: start }];
  return start.type === "thinking" && signature ? [{ keep: { type: "thinking", thinking: body, signature } }] : [];
}

import type { FinishReason, ModelCall, ModelReply } from "../../core/model.ts";
import type { Endpoint } from "../endpoint.ts";
import { endedEarly, toModelError } from "../failure.ts";
import { readFinishReason } from "../finish-reason.ts";
import type { Layout } from "../history.ts";
import { count, type ProviderJson, type Reader } from "../http/wire.ts";

interface OpenItem {
  /** The item as it was last given. */
  item: ProviderJson;
  /** Its text, reasoning or arguments so far. */
  body: string;
  /** How many tool calls came before it. */
  callIndex: number;
  /** What parts its text from that of an earlier message, such as commentary before the final answer. */
  gap?: string;
}

export function responsesReader(call: ModelCall, { vendor, quirks }: Endpoint): Reader {
  const items: OpenItem[] = [];
  const byKey = new Map<unknown, OpenItem>();
  let calls = 0;
  let refused = false;
  let response: ProviderJson;

  function open(item: ProviderJson, index: unknown): OpenItem {
    const entry = { item, body: "", callIndex: calls };
    items.push(entry);
    for (const key of [item.id, index]) if (key !== undefined) byKey.set(key, entry);
    if (item.type === "function_call") call.emit({ type: "tool_call", index: calls++, name: item.name, text: "" });
    return entry;
  }

  function find(type: string, id: unknown, index: unknown): OpenItem | undefined {
    const entry = byKey.get(id) ?? byKey.get(index) ?? (index === undefined ? items.at(-1) : undefined);
    return entry?.item.type === type ? entry : undefined;
  }

  function add(entry: OpenItem, text: string | undefined): void {
    if (!text) return;
    if (
      entry.item.type === "message" &&
      !entry.body &&
      items.some((other) => other.item.type === "message" && other.body)
    ) {
      entry.gap = "\n\n";
      call.emit({ type: "text", text: entry.gap });
    }
    entry.body += text;
    const { type, name } = entry.item;
    if (type === "function_call") call.emit({ type: "tool_call", index: entry.callIndex, name, text });
    else call.emit({ type: type === "reasoning" ? "thinking" : "text", text });
  }

  function addDelta(type: string, data: ProviderJson): void {
    const known = find(type, data.item_id, data.output_index);
    const entry = known ?? (type === "function_call" ? undefined : open({ type, id: data.item_id }, data.output_index));
    if (entry) add(entry, data.delta);
  }

  /** A finished item is whole, so it supplies whatever was not streamed. */
  function close(item: ProviderJson, entry: OpenItem): void {
    entry.item = { ...item, encrypted_content: item.encrypted_content ?? entry.item.encrypted_content };
    refused ||= item.content?.some?.((part: ProviderJson) => part.type === "refusal") === true;
    const body = bodyOf(item);
    if (body.startsWith(entry.body)) add(entry, body.slice(entry.body.length));
  }

  function end(final: ProviderJson): void {
    if (final.error || final.status === "failed")
      throw toModelError({ body: final.error ?? "The response failed." }, quirks);
    response = final;
    const streamed = [...items];
    for (const item of final.output ?? []) {
      const at = streamed.findIndex((entry) => entry.item.type === item.type);
      close(item, at < 0 ? open(item, undefined) : streamed.splice(at, 1)[0]!);
    }
  }

  function event(data: ProviderJson): boolean {
    switch (data.type) {
      case "response.output_text.delta":
        addDelta("message", data);
        break;
      case "response.refusal.delta":
        refused = true;
        addDelta("message", data);
        break;
      case "response.reasoning_summary_part.added":
        if (data.summary_index > 0) addDelta("reasoning", { ...data, delta: "\n\n" });
        break;
      case "response.reasoning_summary_text.delta":
      case "response.reasoning_text.delta":
        addDelta("reasoning", data);
        break;
      case "response.function_call_arguments.delta":
        addDelta("function_call", data);
        break;
      case "response.output_item.added":
        open(data.item, data.output_index);
        break;
      case "response.output_item.done":
        close(data.item, find(data.item.type, data.item.id, data.output_index) ?? open(data.item, data.output_index));
        break;
      case "response.completed":
      case "response.incomplete":
      case "response.failed":
        end({ status: data.type.slice("response.".length), ...data.response });
        return true;
      default:
        if (data.type === "error" || data.error) throw toModelError({ body: data }, quirks);
    }
    return false;
  }

  function whole(document: ProviderJson): void {
    if (!Array.isArray(document.output)) throw toModelError({ body: document }, quirks);
    end(document);
  }

  function finishReason(usage: ModelReply["usage"]): FinishReason {
    const reason = response.incomplete_details?.reason;
    if (refused || reason === "content_filter") return "refusal";
    if (["cancelled", "queued", "in_progress"].includes(response.status)) throw endedEarly();
    return readFinishReason(response.status === "incomplete" ? String(reason || "length") : "stop", calls > 0, usage);
  }

  function finish(): ModelReply {
    if (!response) throw endedEarly();
    const ofType = (type: string) => items.filter(({ item }) => item.type === type);
    const joined = (type: string) => ofType(type).reduce((text, entry) => text + (entry.gap ?? "") + entry.body, "");
    const layout = items.flatMap(layoutOf);
    const usage = usageOf(response.usage);
    return {
      text: joined("message"),
      thinking: joined("reasoning") || undefined,
      toolCalls: ofType("function_call").map(({ item, body }) => ({ name: item.name, arguments: body })),
      finishReason: finishReason(usage),
      usage,
      replay: layout.some((entry) => "keep" in entry || entry.with) ? { provider: vendor, data: layout } : undefined,
    };
  }

  return { event, whole, finish };
}

function usageOf(usage: ProviderJson): ModelReply["usage"] {
  if (!usage) return undefined;
  return {
    inputTokens: count(usage.input_tokens),
    outputTokens: count(usage.output_tokens),
    cachedTokens: count(usage.input_tokens_details?.cached_tokens),
    reasoningTokens: count(usage.output_tokens_details?.reasoning_tokens),
    cacheWriteTokens: count(usage.input_tokens_details?.cache_write_tokens),
  };
}

function bodyOf(item: ProviderJson): string {
  const texts = (parts: ProviderJson) =>
    Array.isArray(parts) ? parts.map((part) => part.text ?? part.refusal ?? "") : [];
  if (item.type === "function_call") return item.arguments ?? "";
  if (item.type === "reasoning") return texts(item.summary).join("\n\n") || texts(item.content).join("");
  return item.type === "message" ? texts(item.content).join("") : "";
}

function layoutOf({ item, body, callIndex, gap }: OpenItem): Layout {
  const { type, id, summary = [], encrypted_content, phase } = item;
  if (type === "message") {
    // The gap is a block of its own. It is blank, so it is not sent back.
    return [...(gap ? [{ text: gap.length }] : []), { text: body.length, ...(phase && { with: phase }) }];
  }
  if (type === "function_call") return [{ call: callIndex }];
  // Without its encrypted content, a reasoning item refers to something that the provider did not store.
  return type === "reasoning" && encrypted_content ? [{ keep: { type, id, summary, encrypted_content } }] : [];
}

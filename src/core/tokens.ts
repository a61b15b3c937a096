import type { Content, Message } from "./message.ts";
import type { ToolSpec } from "./model.ts";
import { head } from "./text.ts";

const IMAGE_TOKENS = 800;
const MESSAGE_TOKENS = 3;

/** An estimate of the o200k count that needs no tokenizer. */
export function estimateTokens(text: string): number {
  let wide = 0;
  for (let i = 0; i < text.length; i++) if (text.charCodeAt(i) > 0x2e7f) wide++;
  return Math.ceil(wide * 0.75 + (text.length - wide) / 4.2);
}

function contentTokens(content: Content): number {
  if (typeof content === "string") return estimateTokens(content);
  return content.reduce((sum, part) => sum + (part.type === "text" ? estimateTokens(part.text) : IMAGE_TOKENS), 0);
}

const counted = new WeakMap<object, number>();

function once(thing: object, count: () => number): number {
  let tokens = counted.get(thing);
  if (tokens === undefined) {
    tokens = count();
    counted.set(thing, tokens);
  }
  return tokens;
}

/** Counted once per message, since messages never change. */
export function messageTokens(message: Message): number {
  return once(message, () => {
    let tokens = MESSAGE_TOKENS + contentTokens(message.content);
    if (message.role !== "assistant") return tokens;
    if (message.replay && message.thinking) tokens += estimateTokens(message.thinking);
    for (const { name, args } of message.toolCalls ?? []) tokens += estimateTokens(JSON.stringify({ name, args }));
    return tokens;
  });
}

export function toolTokens(spec: ToolSpec): number {
  return once(spec, () => estimateTokens(JSON.stringify(spec)));
}

/** The start of `text` that fits in `maxTokens`. */
export function headTokens(text: string, maxTokens: number): string {
  let kept = head(text, maxTokens * 12);
  for (let tokens = estimateTokens(kept); tokens > maxTokens; tokens = estimateTokens(kept)) {
    kept = head(kept, Math.min(kept.length - 1, Math.floor((kept.length * maxTokens) / tokens)));
  }
  return kept;
}

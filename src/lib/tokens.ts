import type { Content, Message } from "../core/message.ts";
import type { ToolSpec } from "../core/model.ts";
import { estimateTokens } from "./estimate-tokens.ts";
import { head, tail } from "./text.ts";

export { estimateTokens };

const IMAGE_TOKENS = 800;
const MESSAGE_TOKENS = 3;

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

/**
 * Estimates a message's tokens. The result is cached, since messages never change.
 *
 * @example
 * const total = ctx.messages.reduce((sum, message) => sum + messageTokens(message), 0);
 */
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

/** No text is estimated at more characters a token than this. */
const MOST_CHARS_PER_TOKEN = 16;

function fit(text: string, maxTokens: number, cut: typeof head): string {
  const budget = Math.max(0, Math.floor(maxTokens));
  const longest = cut(text, budget * MOST_CHARS_PER_TOKEN);
  if (estimateTokens(longest) <= budget) return longest;
  let [fits, over] = [0, longest.length];
  while (over - fits > 1) {
    const middle = (fits + over) >> 1;
    if (estimateTokens(cut(text, middle)) <= budget) fits = middle;
    else over = middle;
  }
  return cut(text, fits);
}

/**
 * The start of `text` that fits in `maxTokens`.
 *
 * @example
 * const start = headTokens(article, 500);
 */
export const headTokens = (text: string, maxTokens: number): string => fit(text, maxTokens, head);

/**
 * The end of `text` that fits in `maxTokens`.
 *
 * @example
 * const end = tailTokens(output, 500);
 */
export const tailTokens = (text: string, maxTokens: number): string => fit(text, maxTokens, tail);

/**
 * `text` within `maxTokens`: whole, or its start and end around `marker`.
 *
 * @example
 * const shown = clipTokens(output, 2000);
 */
export function clipTokens(text: string, maxTokens: number, marker = "\n[…]\n"): string {
  if (text.length <= maxTokens * MOST_CHARS_PER_TOKEN && estimateTokens(text) <= maxTokens) return text;
  const half = (maxTokens - estimateTokens(marker) - 2) / 2;
  return headTokens(text, half) + marker + tailTokens(text, half);
}

/**
 * The first of `lines` that together fit in `maxTokens`.
 *
 * @example
 * const listing = linesWithin(paths, 200).join("\n");
 */
export function linesWithin(lines: readonly string[], maxTokens: number): string[] {
  let left = maxTokens;
  const over = lines.findIndex((line) => {
    left -= estimateTokens(line) + 1;
    return left < 0;
  });
  return lines.slice(0, over < 0 ? undefined : over);
}

import { type Content, clipTokens, estimateTokens, type Message, messageTokens, partsOf, textOf } from "../../kit.ts";

/** No message is cut below this, since it would no longer say anything. */
const LEAST_TOKENS = 200;
const MARKER = "\n[… the middle is left out: it does not fit in the context window …]\n";
const REMOVED = "[This old result was removed to save space.]";

export const sizeOf = (messages: readonly Message[]): number =>
  messages.reduce((sum, message) => sum + messageTokens(message), 0);

export function withoutResult(message: Message): Message {
  const isWorthIt = message.role === "tool" && messageTokens(message) > 4 * estimateTokens(REMOVED);
  return isWorthIt ? { ...message, content: REMOVED } : message;
}

function shortenContent(content: Content, maxTokens: number): Content {
  const images = partsOf(content).filter((part) => part.type === "image");
  if (!images.length) return clipTokens(textOf(content), maxTokens, MARKER);
  const imageTokens = messageTokens({ role: "user", content: images.slice(0, 1) });
  const kept = images.slice(0, Math.floor(maxTokens / 2 / imageTokens));
  const note =
    kept.length < images.length ? `\n[${images.length - kept.length} images do not fit and are left out.]` : "";
  return [{ type: "text", text: clipTokens(textOf(content), maxTokens / 2, MARKER) + note }, ...kept];
}

function shorten(message: Message, maxTokens: number): Message {
  if (message.role !== "assistant") return { ...message, content: shortenContent(message.content, maxTokens) };
  // Reasoning is signed over the whole message, so it goes.
  const { thinking: _thinking, replay: _replay, toolCalls, ...rest } = message;
  const share = maxTokens / (1 + (toolCalls?.length ?? 0));
  const calls = toolCalls?.map((call) => {
    const args = JSON.stringify(call.args);
    return estimateTokens(args) > share ? { ...call, args: { shortened: clipTokens(args, share) } } : call;
  });
  return { ...rest, content: clipTokens(message.content, share, MARKER), ...(calls && { toolCalls: calls }) };
}

/** Cuts the longest of the messages that `mayCut` to one size, until those together fit in `maxTokens`. */
export function shortenToFit(
  messages: readonly Message[],
  mayCut: (message: Message) => boolean,
  maxTokens: number,
): Message[] {
  const sizes = messages
    .filter(mayCut)
    .map(messageTokens)
    .sort((a, b) => a - b);
  let left = maxTokens;
  let cap = Infinity;
  for (const [index, size] of sizes.entries()) {
    const share = left / (sizes.length - index);
    if (size > share) {
      cap = Math.max(LEAST_TOKENS, Math.floor(share));
      break;
    }
    left -= size;
  }
  return messages.map((message) => {
    if (!mayCut(message) || messageTokens(message) <= cap) return message;
    const shorter = shorten(message, cap - 10);
    return messageTokens(shorter) < messageTokens(message) ? shorter : message;
  });
}

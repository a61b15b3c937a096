import { type Content, clipTokens, estimateTokens, type Message, messageTokens, partsOf, textOf } from "../../kit.ts";

/** No message is cut below this, since it would no longer say anything. */
const MIN_MESSAGE_TOKENS = 200;
const CUT_MARKER = "\n[… the middle is left out: it does not fit in the context window …]\n";
const REMOVED_RESULT = "[This old result was removed to save space.]";

export const sizeOf = (messages: readonly Message[]): number =>
  messages.reduce((sum, message) => sum + messageTokens(message), 0);

export function withoutResult(message: Message): Message {
  const isLongResult = message.role === "tool" && messageTokens(message) > 4 * estimateTokens(REMOVED_RESULT);
  return isLongResult ? { ...message, content: REMOVED_RESULT } : message;
}

function shortenContent(content: Content, maxTokens: number): Content {
  const images = partsOf(content).filter((part) => part.type === "image");
  if (!images.length) return clipTokens(textOf(content), maxTokens, CUT_MARKER);
  const imageTokens = messageTokens({ role: "user", content: images.slice(0, 1) });
  const kept = images.slice(0, Math.floor(maxTokens / 2 / imageTokens));
  const note =
    kept.length < images.length ? `\n[${images.length - kept.length} images do not fit and are left out.]` : "";
  return [{ type: "text", text: clipTokens(textOf(content), maxTokens / 2, CUT_MARKER) + note }, ...kept];
}

function shorten(message: Message, maxTokens: number): Message {
  if (message.role !== "assistant") return { ...message, content: shortenContent(message.content, maxTokens) };
  // The provider signs reasoning together with the whole message, so it is invalid once the message is cut.
  const { thinking: _thinking, replay: _replay, toolCalls, ...rest } = message;
  const share = maxTokens / (1 + (toolCalls?.length ?? 0));
  const calls = toolCalls?.map((call) => {
    const args = JSON.stringify(call.args);
    return estimateTokens(args) > share ? { ...call, args: { shortened: clipTokens(args, share) } } : call;
  });
  return { ...rest, content: clipTokens(message.content, share, CUT_MARKER), ...(calls && { toolCalls: calls }) };
}

/** Cuts the longest messages to one common size, so that those which `mayCut` allows fit in `maxTokens` together. */
export function shortenToFit(
  messages: readonly Message[],
  mayCut: (message: Message) => boolean,
  maxTokens: number,
): Message[] {
  const sizes = messages
    .filter(mayCut)
    .map(messageTokens)
    .sort((a, b) => a - b);
  let remaining = maxTokens;
  let cap = Infinity;
  for (const [index, size] of sizes.entries()) {
    const share = remaining / (sizes.length - index);
    if (size > share) {
      cap = Math.max(MIN_MESSAGE_TOKENS, Math.floor(share));
      break;
    }
    remaining -= size;
  }
  return messages.map((message) => {
    if (!mayCut(message) || messageTokens(message) <= cap) return message;
    const shorter = shorten(message, cap - 10);
    return messageTokens(shorter) < messageTokens(message) ? shorter : message;
  });
}

import type { Json } from "../../core/json.ts";
import { type AssistantMessage, type Content, type Message, type Part, textOf } from "../../core/message.ts";
import { breakpointOf, endOfLastRequest } from "../cache.ts";
import type { Endpoint } from "../endpoint.ts";
import {
  ACKNOWLEDGEMENT,
  CONTINUE_PROMPT,
  contentWithSpeaker,
  hasImage,
  IMAGES_FOLLOW,
  wireId,
  withErrorPrefix,
} from "../history.ts";
import type { Codec } from "../http/wire.ts";

export type ChatReplay = {
  /** The field that the message's `thinking` came in. */
  field?: "reasoning_content" | "reasoning";
  /** OpenRouter's `reasoning_details`. */
  details?: Json[];
  /** Gemini's `extra_content`, which holds its thought signature: the message's, and each call's. */
  extra?: Json;
  callExtras?: Json[];
};

interface Entry {
  role: string;
  content: string | object[];
  [field: string]: unknown;
}

export function chatCodec(endpoint: Endpoint): Codec {
  const { vendor, quirks } = endpoint;
  const breakpoint = breakpointOf(endpoint);
  const idOf = (id: string) => wireId(id, quirks.shortCallIds);

  function assistant(message: AssistantMessage): Entry {
    const own = message.replay?.provider === vendor && quirks.reasoning !== "refused";
    const replay = (own ? message.replay!.data : {}) as ChatReplay;
    const calls = message.toolCalls?.length ? message.toolCalls : undefined;
    const standIn = quirks.foreignSignature && { google: { thought_signature: quirks.foreignSignature } };
    return {
      role: "assistant",
      content: contentWithSpeaker(message) as string,
      reasoning_content: quirks.reasoning === "required" ? "" : undefined,
      ...(replay.field && { [replay.field]: message.thinking ?? "" }),
      reasoning_details: replay.details,
      extra_content: replay.extra,
      tool_calls: calls?.map(({ id, name, args }, index) => ({
        id: idOf(id),
        type: "function",
        function: { name, arguments: JSON.stringify(args) },
        extra_content: replay.callExtras?.[index] ?? (index === 0 ? standIn : undefined),
      })),
    };
  }

  function encode(message: Message): Entry {
    if (message.role === "assistant") return assistant(message);
    if (message.role === "user") return user(contentWithSpeaker(message));
    const note = hasImage(message.content) ? IMAGES_FOLLOW : "";
    const content = note ? (textOf(withErrorPrefix(message)) + note).trim() : textOf(withErrorPrefix(message));
    return { role: "tool", tool_call_id: idOf(message.toolCallId), content };
  }

  /** What must come between the tool results that end before `index` and the message there, if there is one. */
  function afterResults(messages: Message[], index: number): object[] {
    const next = messages[index]?.role;
    if (next === "tool" || messages[index - 1]?.role !== "tool") return [];
    const images = imagesBefore(messages, index);
    const between = images.length ? [user(images)] : [];
    return quirks.strictOrder && (images.length || next === "user") ? [ACKNOWLEDGEMENT, ...between] : between;
  }

  const listed = (entries: object[]) => entries.map((entry) => JSON.stringify(entry)).join(",");

  const write = (messages: Message[], index: number, entry: Entry) =>
    (index ? "," : "") + listed([...afterResults(messages, index), entry]);

  /** Only a part can carry a breakpoint, so text becomes a list of one. */
  function withBreakpoint(entry: Entry): Entry {
    if (!breakpoint || !entry.content.length) return entry;
    const parts = typeof entry.content === "string" ? [{ type: "text", text: entry.content }] : entry.content;
    return { ...entry, content: parts.with(-1, { ...parts.at(-1), cache_control: breakpoint }) };
  }

  return {
    dialect: `chat ${vendor} ${quirks.shortCallIds} ${quirks.strictOrder} ${JSON.stringify(breakpoint)}`,
    open: (system) =>
      `"messages":[${system ? `${JSON.stringify(withBreakpoint({ role: "system", content: system }))},` : ""}`,
    message: (messages, index) => write(messages, index, encode(messages[index]!)),
    marked(messages) {
      const ends = breakpoint ? [endOfLastRequest(messages), messages.length - 1] : [];
      return ends
        .filter((index) => index >= 0)
        .map((index) => ({ index, json: write(messages, index, withBreakpoint(encode(messages[index]!))) }));
    },
    close(messages) {
      const needsUser = !messages.length || (quirks.strictOrder && messages.at(-1)!.role === "assistant");
      const last = needsUser ? [user(CONTINUE_PROMPT)] : afterResults(messages, messages.length);
      return `${last.length && messages.length ? "," : ""}${listed(last)}]`;
    },
  };
}

/** Text goes as a string, which servers without vision insist on. */
function user(content: Content): Entry {
  if (!hasImage(content)) return { role: "user", content: textOf(content) };
  const parts = content.map((part) =>
    part.type === "text" ? { type: "text", text: part.text } : { type: "image_url", image_url: { url: part.url } },
  );
  return { role: "user", content: parts };
}

/** A tool message holds only text, and tool messages must be adjacent, so their images come after the last one. */
function imagesBefore(messages: Message[], index: number): Part[] {
  const parts: Part[] = [];
  for (let at = index - 1, result = messages[at]; result?.role === "tool"; result = messages[--at]) {
    if (!hasImage(result.content)) continue;
    const images = result.content.filter((part) => part.type === "image");
    parts.unshift({ type: "text", text: `From the result of ${result.name}:` }, ...images);
  }
  return parts;
}

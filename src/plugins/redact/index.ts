import {
  type Attachment,
  type Check,
  type Content,
  check,
  type Middleware,
  type Plugin,
  type ToolCall,
} from "../../kit.ts";
import { KINDS, type Kind } from "./kinds.ts";
import { createMask, type Mask } from "./mask.ts";

export interface RedactSettings {
  /** By default all four. */
  kinds?: ("email" | "phone" | "card" | "chinaId")[];
  /** More kinds, by name. Text is read as a regular expression's source. */
  patterns?: Record<string, RegExp | string>;
}

function isPattern(value: unknown): boolean {
  try {
    return value instanceof RegExp || (typeof value === "string" && value !== "" && Boolean(new RegExp(value)));
  } catch {
    return false;
  }
}

export const redactSettings: Check = check.object({
  kinds: check.array(check.oneOf(...KINDS)),
  patterns: check.record(check.custom("a valid regular expression", isPattern)),
});

function maskAttachment({ id, name, path }: Attachment, mask: Mask): Attachment {
  return { id, name: mask(name), ...(path && { path: mask(path) }) };
}

function maskContent(content: Content, mask: Mask): Content {
  if (typeof content === "string") return mask(content);
  return content.map((part) => {
    if (part.type !== "text") return part;
    const { text, attachment } = part;
    return { ...part, text: mask(text), ...(attachment && { attachment: maskAttachment(attachment, mask) }) };
  });
}

function maskCall(call: ToolCall, mask: Mask): ToolCall {
  const json = JSON.stringify(call.args ?? {});
  const masked = mask(json);
  return masked === json ? call : { ...call, args: JSON.parse(masked) };
}

type Maskable = { content: Content; name?: string; thinking?: string; toolCalls?: ToolCall[] };

function maskMessage<T extends Maskable>(message: T, mask: Mask): T {
  const { content, name, thinking, toolCalls } = message;
  return {
    ...message,
    content: maskContent(content, mask),
    ...(name && { name: mask(name) }),
    ...(thinking && { thinking: mask(thinking) }),
    ...(toolCalls && { toolCalls: toolCalls.map((call) => maskCall(call, mask)) }),
  };
}

/**
 * A middleware that replaces personal data with `[kind]` in input, tool results and output.
 *
 * @example
 * const middleware = [redact({ patterns: { policy: /POL-\d+/ } })];
 */
export function redact(settings: RedactSettings = {}): Middleware {
  check.settings("redact", settings, redactSettings);
  const { kinds = KINDS, patterns = {} } = settings;
  // In the order of KINDS, so that an ID number which is also a valid card number is called an ID.
  const chosen = KINDS.filter((kind: Kind) => kinds.includes(kind));
  let mask: Mask | undefined;

  /** Answers at once after its first use, which loads the engine for the user's patterns. */
  function hook<T extends Maskable>(message: T): T | Promise<T> {
    if (mask) return maskMessage(message, mask);
    return createMask(chosen, patterns).then((created) => {
      mask = created;
      return maskMessage(message, created);
    });
  }

  const middleware = { name: "redact", onInput: hook, onOutput: hook, onToolResult: hook };
  return middleware;
}

/** What the harness's option `redact` adds. */
export const redactPlugin = (settings: RedactSettings): Plugin => ({ name: "redact", middleware: [redact(settings)] });

import { messageOf } from "../../core/errors.ts";
import { isRecord, toJson } from "../../core/json.ts";
import { type AssistantMessage, type Message, type ToolCall, textOf } from "../../core/message.ts";
import type { ModelReply } from "../../core/model.ts";
import type { Tool } from "../../core/tool.ts";
import { refuse } from "../../lib/check.ts";
import { parseExactJson } from "../../lib/exact-json.ts";
import { clip, head, isBlank, tail } from "../../lib/text.ts";
import { safeToolName } from "../../lib/tool-name.ts";
import type { Target } from "../../session/facts.ts";
import { checkMessage } from "../../session/input.ts";

const CUT_OFF = "the reply reached its length limit before the arguments were complete; send less at a time";
const REFUSED = "the provider stopped the reply that held them, as against its policy";
const MAX_REDIRECTS = 4;
const CHARS_AROUND_BREAK = 60;

/** The parser's message, and the text around the place that it names. A message with no position quotes the text itself. */
function describeBreak(json: string, error: unknown): string {
  const message = messageOf(error);
  const position = /end of JSON/.test(message) ? json.length : Number(/at position (\d+)/.exec(message)?.[1]);
  if (Number.isNaN(position)) return message.toWellFormed();
  const before = tail(json.slice(0, position), CHARS_AROUND_BREAK);
  const after = head(json.slice(position), CHARS_AROUND_BREAK);
  return `${message}, at the mark in: ${before}<<HERE>>${after}`.toWellFormed();
}

/** Broken JSON is never repaired, since a write with guessed arguments is worse than no write. */
function parseArguments(json: string, mayBeCut: boolean): { args: ToolCall["args"]; unreadable?: string } {
  if (isBlank(json)) return mayBeCut ? { args: {}, unreadable: CUT_OFF } : { args: {} };
  let source = json;
  try {
    let args = parseExactJson(source) ?? {};
    if (typeof args === "string") {
      source = args;
      args = parseExactJson(source);
    }
    if (isRecord(args)) return { args };
  } catch (error) {
    if (mayBeCut) return { args: {}, unreadable: CUT_OFF };
    return { args: {}, unreadable: `they are not a valid JSON object: ${describeBreak(source, error)}` };
  }
  return { args: {}, unreadable: `they are not a valid JSON object: ${clip(json, 200)}` };
}

/** A call whose arguments cannot be parsed gets `{}`, and the reason is added to `unreadable` under the call's id. */
export function toAssistantMessage(
  reply: ModelReply,
  callId: (index: number) => string,
  unreadable: Map<string, string>,
): AssistantMessage {
  const message: AssistantMessage = { role: "assistant", content: reply.text ?? "" };
  if (reply.thinking) message.thinking = reply.thinking;
  if (reply.toolCalls?.length) {
    message.toolCalls = reply.toolCalls.map((call, index, all) => {
      const id = callId(index);
      const parsed =
        reply.finishReason === "refusal"
          ? { args: {}, unreadable: REFUSED }
          : parseArguments(call.arguments ?? "", reply.finishReason === "length" && index === all.length - 1);
      if (parsed.unreadable) unreadable.set(id, parsed.unreadable);
      return { id, name: safeToolName(call.name ?? ""), args: parsed.args };
    });
  }
  if (reply.replay) message.replay = reply.replay;
  return message;
}

/**
 * Checks the message that a middleware returned. A call keeps its id only if this step issued it, since a cached reply
 * would repeat old ids.
 */
export function acceptMiddlewareMessage(
  given: Message | string,
  issuedCallIds: Set<string>,
  newId: () => string,
): AssistantMessage {
  const draft = { ...(typeof given === "string" ? { content: given } : given), role: "assistant" } as AssistantMessage;
  if (Array.isArray(draft.toolCalls)) {
    draft.toolCalls = draft.toolCalls.map((call) => ({
      ...call,
      id: issuedCallIds.delete(call?.id) ? call.id : newId(),
    }));
  }
  refuse("turn_failed", "A middleware returned a message that cannot be used", checkMessage(draft, ["message"]));
  const { thinking, replay } = draft;
  const calls = draft.toolCalls?.map(({ id, name, args = {} }) => ({ id, name: safeToolName(name), args }));
  const message = {
    role: "assistant",
    content: textOf(draft.content ?? ""),
    thinking,
    toolCalls: calls?.length ? calls : undefined,
    replay,
  };
  return toJson(message) as unknown as AssistantMessage;
}

/** The real call behind a call of a redirecting tool, such as `use_tool`. Returns `undefined` for any other call. */
export function resolveRedirect(call: ToolCall, tools: Map<string, Tool>): Target | undefined {
  let target: Target | undefined;
  for (let hops = 0; hops < MAX_REDIRECTS; hops++) {
    const { name, args } = target ?? call;
    let next: Target | undefined;
    try {
      next = tools.get(name)?.redirect?.(args);
    } catch {
      // The redirecting tool then runs as itself, and its schema tells the model what was wrong.
    }
    if (!next) break;
    target = { name: next.name, args: next.args };
  }
  return target;
}

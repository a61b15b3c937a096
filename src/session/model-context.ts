import type { Message } from "../core/message.ts";
import type { ModelRequest, ToolSpec } from "../core/model.ts";
import { estimateTokens, messageTokens, toolTokens } from "../lib/tokens.ts";
import {
  addSize,
  type ContextSize,
  isOverLimits,
  sizeOfMessages,
  withoutOldImages,
  withoutOldText,
} from "./context-limits.ts";
import type { Fact } from "./facts.ts";
import { addMessage, closeCalls, type History } from "./history.ts";

export interface Epoch {
  system: string;
  tools: ToolSpec[];
  model: string;
  /** The names of the tools that can be called but are left out of `tools`, as `abridgeHiddenNames` gives them. */
  hidden?: string[];
}

/** What the model sees. Within an epoch it only grows, up to the limits in `context-limits.ts`. */
export interface ModelContext extends History {
  epoch?: Epoch;
  /** The current turn's input and steering. */
  task: Message[];
  /** The latest text of each source of reference material. */
  references: Map<string, Message["content"]>;
  /** The provider's token count for the last request, which held the first `length` messages. */
  reported?: { tokens: number; length: number };
  /** At least the size of `messages`. */
  size: ContextSize;
  /** It was not loaded, or a rewind has emptied it. It must be built from the log before it is used. */
  isStale?: true;
}

export function emptyContext(): ModelContext {
  return { messages: [], open: [], task: [], references: new Map(), size: { text: 0, images: 0 } };
}

export function clearContext(context: ModelContext): void {
  Object.assign(context, emptyContext(), { epoch: undefined, reported: undefined });
  delete context.isStale;
}

export function foldContext(context: ModelContext, fact: Fact): void {
  switch (fact.type) {
    case "turn":
      context.task = [];
      break;
    case "messages": {
      const added = fact.messages.flatMap((message) => addAndCount(context, message) ?? []);
      if (fact.as === "input" || fact.as === "steering") context.task.push(...lastUserMessages(added));
      break;
    }
    case "reference": {
      const message = addAndTrackReference(context, fact.message);
      if (message && fact.early) moveBeforeTask(context, message);
      break;
    }
    case "epoch":
      context.epoch = { system: fact.system, tools: fact.tools, model: fact.model, hidden: fact.hidden };
      context.messages = messagesForNewEpoch(context.messages);
      delete context.reported;
      break;
    case "context": {
      clearContext(context);
      const added = fact.messages.map((message) => addAndTrackReference(context, message));
      context.task = fact.task.flatMap((index) => added[index] ?? []);
      break;
    }
    case "reply":
      closeCalls(context);
      if (fact.usage.inputTokens && !fact.rewritten && !fact.retried) {
        context.reported = { tokens: fact.usage.inputTokens, length: context.messages.length };
      }
      addAndCount(context, fact.message);
      break;
    case "partial":
      addAndCount(context, { role: "assistant", content: fact.text });
      break;
    case "rewound":
      clearContext(context);
      context.isStale = true;
      break;
    case "result":
      // The call may have been compacted away while it waited; its result then reads as a user message.
      addAndCount(context, fact.message);
      break;
  }
  if (isOverLimits(context.size)) shrinkToLimits(context);
}

function addAndCount(context: ModelContext, raw: Message): Message | undefined {
  const message = addMessage(context, raw);
  if (message) addSize(context.size, message);
  return message;
}

function shrinkToLimits(context: ModelContext): void {
  const { messages, task, references } = context;
  const withFewerImages = withoutOldImages(messages);
  const kept = withoutOldText(withFewerImages);
  context.size = sizeOfMessages(kept);
  if (kept === messages) return;
  const keptSet = new Set(kept);
  context.task = task.map((each) => withFewerImages[messages.indexOf(each)]!).filter((each) => keptSet.has(each));
  // A reference that was dropped is sent again.
  for (const name of references.keys()) {
    if (!kept.some((message) => message.role === "user" && message.reference === name)) references.delete(name);
  }
  context.messages = messagesForNewEpoch(kept);
  delete context.reported;
}

function addAndTrackReference(context: ModelContext, raw: Message): Message | undefined {
  if (raw.role === "user" && raw.reference) context.references.set(raw.reference, raw.content);
  return addAndCount(context, raw);
}

/** The last consecutive user messages. Input may be a whole history, and only its end is the turn's task. */
function lastUserMessages(messages: Message[]): Message[] {
  const end = messages.findLastIndex(({ role }) => role === "user") + 1;
  let start = end;
  while (messages[start - 1]?.role === "user") start--;
  return messages.slice(start, end);
}

/** Moves the reference that was just added to before the turn's input, so that the user's words come last. */
function moveBeforeTask({ messages, task }: ModelContext, reference: Message): void {
  messages.pop();
  let at = messages.length;
  while (at > 0 && task.includes(messages[at - 1]!)) at--;
  messages.splice(at, 0, reference);
}

/**
 * Keeps only the latest message of each reference, and drops the providers' signatures that were tied to the old epoch.
 */
function messagesForNewEpoch(messages: Message[]): Message[] {
  const latest = new Map<string, Message>();
  for (const message of messages)
    if (message.role === "user" && message.reference) latest.set(message.reference, message);
  return messages.flatMap((message): Message[] => {
    if (message.role === "user" && message.reference) return latest.get(message.reference) === message ? [message] : [];
    if (message.role !== "assistant" || !message.replay?.epochBound) return [message];
    const { replay: _signature, ...unsigned } = message;
    return [Object.freeze(unsigned)];
  });
}

/** The next request to the model. With `closing`, the model may use no tool. */
export function requestOf(context: ModelContext, closing: boolean): ModelRequest {
  const history: History = { messages: context.messages.slice(), open: context.open };
  closeCalls(history);
  const { system = "", tools = [] } = context.epoch ?? {};
  return { system, tools, messages: history.messages, ...(closing && tools.length > 0 && { toolChoice: "none" }) };
}

const fixedTokensByEpoch = new WeakMap<Epoch, number>();

/** The estimated tokens of the system prompt and the tools. */
export function fixedTokens(epoch: Epoch | undefined): number {
  if (!epoch) return 0;
  let tokens = fixedTokensByEpoch.get(epoch);
  if (tokens === undefined) {
    tokens = epoch.tools.reduce((sum, tool) => sum + toolTokens(tool), estimateTokens(epoch.system));
    fixedTokensByEpoch.set(epoch, tokens);
  }
  return tokens;
}

/** The next request's size: our estimate, and that estimate corrected by the provider's count of the last request. */
export function sizeOf(context: ModelContext): { estimated: number; corrected: number } {
  const { messages, reported } = context;
  let sent = fixedTokens(context.epoch);
  let unsent = 0;
  for (let i = 0; i < messages.length; i++) {
    if (i < (reported?.length ?? 0)) sent += messageTokens(messages[i]!);
    else unsent += messageTokens(messages[i]!);
  }
  if (!reported || !sent) return { estimated: sent + unsent, corrected: sent + unsent };
  // The ratio is limited, since the count of a short request is mostly the provider's overhead.
  const ratio = Math.min(1.5, Math.max(0.75, reported.tokens / sent));
  return { estimated: sent + unsent, corrected: Math.round(reported.tokens + unsent * ratio) };
}

import { type Message, messageTokens, type Step } from "../../kit.ts";
import { shortenToFit, sizeOf, withoutResult } from "./shorten.ts";
import { isSummary, STEPS_LEFT_OUT } from "./summary.ts";

export type StepState = Omit<Step, "note" | "compact" | "giveUp">;

export interface CompactionPlan {
  /** Empty when no summary is needed. */
  toSummarize: Message[];
  summaryTokens: number;
  /** The messages that follow the summary. */
  kept: Message[];
  /** Whether the middle of a user's message is cut out. */
  shortensInput: boolean;
}

// These are shares of the budget: the tokens between the fixed part (system prompt and tools) and the trigger. What
// they leave free is how far the context can grow before the next compaction.
const KEPT_SHARE = 0.6;
const SUMMARY_SHARE = 0.2;
const STEERING_SHARE = 0.15;
const MIN_GAIN_SHARE = 0.25;
const MIN_SUMMARY_TOKENS = 300;
const MAX_SUMMARY_TOKENS = 4000;

/** A message from the user, the model or a tool, as opposed to reference material. */
const isConversation = (message: Message) => message.role !== "user" || message.reference === undefined;

/** A summary may replace the conversation and the previous summary. */
const isHistory = (message: Message) => isConversation(message) || isSummary(message);

/** Drops all but the latest text of each context source, as a new epoch does. */
function withoutStaleReferences(messages: readonly Message[]): Message[] {
  const nameOf = (message: Message) => (message.role === "user" ? message.reference : undefined);
  const latest = new Map(messages.map((message) => [nameOf(message), message]));
  return messages.filter((message) => isConversation(message) || latest.get(nameOf(message)) === message);
}

/** The turn's first and last message from the user, and as much of the steering between as fits, newest first. */
function taskMessagesToKeep(task: readonly Message[], maxTokens: number): Set<Message> {
  const kept = new Set([...task.slice(0, 1), ...task.slice(-1)]);
  let remaining = maxTokens;
  for (const message of task.slice(1, -1).reverse()) {
    remaining -= messageTokens(message);
    if (remaining < 0) break;
    kept.add(message);
  }
  return kept;
}

/** Where the kept messages start. It is never between a call and its results, and the newest group always stays. */
function findCutIndex(
  messages: readonly Message[],
  max: { messages: number; tokens: number },
  task: Set<Message>,
): number {
  let cut = messages.length;
  let count = 0;
  let tokens = 0;
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index]!;
    if (!isConversation(message)) continue;
    count++;
    if (!task.has(message)) tokens += messageTokens(message);
    if (message.role === "tool") continue;
    if (cut < messages.length && (count > max.messages || tokens > max.tokens)) break;
    cut = index;
  }
  return cut;
}

interface Settings {
  trigger: number;
  keepMessages: number;
  trim: boolean;
}

/**
 * Decides how to make the context smaller. Returns `undefined` if the gain is not worth losing the provider's cache.
 */
export function planCompaction(step: StepState, { trigger, keepMessages, trim }: Settings): CompactionPlan | undefined {
  const { reason, fixedTokens, contextWindow } = step;
  const messages = withoutStaleReferences(step.messages);
  const totalTokens = sizeOf(step.messages);
  const referenceTokens = sizeOf(messages.filter((message) => !isHistory(message)));
  // Sizes here are estimates. If the provider counts more tokens than we estimate, limits shrink by the same ratio.
  const scale = Math.max(1, (step.tokens - fixedTokens) / Math.max(1, totalTokens));
  const budgetUnder = (limit: number) => Math.max(0, (limit - fixedTokens) / scale - referenceTokens);
  const budget = budgetUnder(trigger);
  const summaryTokens = Math.floor(Math.min(MAX_SUMMARY_TOKENS, Math.max(MIN_SUMMARY_TOKENS, budget * SUMMARY_SHARE)));

  const conversation = messages.filter(isConversation);
  const task = taskMessagesToKeep(step.task, budget * STEERING_SHARE);
  const taskTokens = sizeOf([...task]);
  // An overflow shows that the estimate was wrong. We only know that the present size is too large, so halve it.
  const ceiling = reason === "overflow" ? (sizeOf(conversation) - taskTokens) / 2 : Infinity;
  const isShort = reason === "asked" && conversation.length <= keepMessages;
  const max = {
    messages: isShort ? conversation.length / 2 : keepMessages,
    tokens: Math.min(ceiling, (budget - taskTokens) * KEPT_SHARE),
  };
  const cut = findCutIndex(messages, max, task);
  const older = messages.slice(0, cut);
  const recent = messages.slice(cut);

  // First try what needs no model call: dropping stale references and, with `trim`, old tool results.
  const targetTokens = Math.min(
    budget * (1 - MIN_GAIN_SHARE),
    (totalTokens - referenceTokens) * (reason === "overflow" ? KEPT_SHARE : 1),
  );
  const candidates: Message[][] = [];
  if (reason !== "asked") {
    candidates.push(messages);
    if (trim) candidates.push([...older.map(withoutResult), ...recent]);
  }
  const unsummarized = candidates.find((kept) => sizeOf(kept) - referenceTokens < targetTokens);
  if (unsummarized) return { toSummarize: [], summaryTokens, kept: unsummarized, shortensInput: false };

  const leaving = older.filter((message) => isConversation(message) && !task.has(message));
  const olderTask = older.filter((message) => task.has(message));
  const isMidTurn =
    olderTask.length > 0 && older.slice(older.indexOf(olderTask[0]!)).some(({ role }) => role !== "user");
  const staying = leaving.length ? [...olderTask, ...(isMidTurn ? [STEPS_LEFT_OUT] : []), ...recent] : messages;
  const gain = sizeOf(leaving) + totalTokens - sizeOf(messages);

  const replyTokens = Math.min(step.maxOutputTokens ?? Infinity, contextWindow / 8);
  const capacity = budgetUnder(Math.max(trigger, contextWindow - replyTokens)) - summaryTokens;
  const kept = fitToWindow(staying, { capacity, gain, refused: reason === "overflow" });

  // Require a real gain. If the messages that must stay nearly fill the budget, compacting at every step would lose the
  // cache each time, and cost more than it saves.
  const growthBudget = Math.max(budget, Math.min(fixedTokens / scale + referenceTokens, capacity));
  const minGain = reason === "step" ? Math.max(growthBudget * MIN_GAIN_SHARE, MIN_SUMMARY_TOKENS / scale) : 1;
  if (gain + sizeOf(staying) - sizeOf(kept) < minGain) return undefined;
  return {
    toSummarize: leaving.length ? older.filter(isHistory) : [],
    summaryTokens,
    kept,
    shortensInput: kept.some((message, index) => message.role === "user" && message !== staying[index]),
  };
}

/**
 * Shortens the messages that must stay. This is needed when they are over `capacity`, or when the provider has
 * `refused` the request and the summary gains little.
 */
function fitToWindow(
  staying: Message[],
  { capacity, gain, refused }: { capacity: number; gain: number; refused: boolean },
) {
  const conversation = staying.filter(isConversation);
  const size = sizeOf(conversation);
  const limit = Math.min(
    size > capacity ? capacity * KEPT_SHARE : Infinity,
    refused && gain < size * MIN_GAIN_SHARE ? size / 2 : Infinity,
  );
  // The window may be a guess, so the user's own words are cut only once the provider has refused them.
  const mayCut = (message: Message) => isConversation(message) && (refused || message.role !== "user");
  return shortenToFit(staying, mayCut, limit - sizeOf(conversation.filter((message) => !mayCut(message))));
}

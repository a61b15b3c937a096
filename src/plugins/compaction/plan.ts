import type { Message } from "../../core/message.ts";
import type { Step } from "../../core/plugin.ts";
import { messageTokens } from "../../core/tokens.ts";
import { shortenToFit, sizeOf, withoutResult } from "./shorten.ts";
import { isSummary } from "./summary.ts";

export type Situation = Omit<Step, "note" | "compact" | "giveUp">;

export interface Plan {
  /** Empty when no summary is needed. */
  toSummarize: Message[];
  summaryTokens: number;
  /** What follows the summary. */
  kept: Message[];
  /** One of the user's own messages loses its middle. */
  shortensInput: boolean;
}

const TRIGGER_SHARE = 0.75;
// Shares of the room between the fixed part and the trigger. What they leave free is the way to the next compaction.
const KEPT_SHARE = 0.6;
const SUMMARY_SHARE = 0.2;
const STEERING_SHARE = 0.15;
const LEAST_GAIN_SHARE = 0.25;
const SUMMARY_TOKENS = { least: 300, most: 4000 };

/** A trigger that the fixed part alone passes could never be got under, so it moves into what the window has left. */
export function triggerOf({ contextWindow, fixedTokens }: Situation, setting?: number) {
  const wanted = setting ?? Math.floor(contextWindow * TRIGGER_SHARE);
  if (fixedTokens < wanted) return { tokens: wanted, raised: false };
  const left = contextWindow > fixedTokens ? contextWindow - fixedTokens : contextWindow;
  return { tokens: Math.floor(fixedTokens + left * TRIGGER_SHARE), raised: true };
}

const isSpoken = (message: Message) => message.role !== "user" || message.reference === undefined;

/** The size of the reference material that a new epoch starts with. */
function referenceTokens(messages: readonly Message[]): number {
  const latest = new Map<string, Message>();
  for (const message of messages) {
    if (message.role === "user" && message.reference && !isSummary(message)) latest.set(message.reference, message);
  }
  return sizeOf([...latest.values()]);
}

/** The turn's first and last message from the user, and as much of the steering between as fits, newest first. */
function taskWithin(task: readonly Message[], maxTokens: number): Set<Message> {
  const kept = new Set([...task.slice(0, 1), ...task.slice(-1)]);
  let left = maxTokens;
  for (const message of task.slice(1, -1).reverse()) {
    left -= messageTokens(message);
    if (left < 0) break;
    kept.add(message);
  }
  return kept;
}

/** Where the kept messages start. It is never between a call and its results, and the newest group always stays. */
function cutPoint(
  messages: readonly Message[],
  most: { messages: number; tokens: number },
  task: Set<Message>,
): number {
  let cut = messages.length;
  let count = 0;
  let tokens = 0;
  for (let index = messages.length - 1; index >= 0; index--) {
    const message = messages[index]!;
    if (!isSpoken(message)) continue;
    count++;
    if (!task.has(message)) tokens += messageTokens(message);
    if (message.role === "tool") continue;
    if (cut < messages.length && (count > most.messages || tokens > most.tokens)) break;
    cut = index;
  }
  return cut;
}

/** How to make the context smaller, or `undefined` if nothing worth a new epoch can be gained. */
export function planCompaction(
  step: Situation,
  { trigger, keepMessages, trim }: { trigger: number; keepMessages: number; trim: boolean },
): Plan | undefined {
  const { messages, reason, fixedTokens, contextWindow } = step;
  const total = sizeOf(messages);
  // Sizes here are estimates, so limits shrink by as much as the provider counts more.
  const scale = Math.max(1, (step.tokens - fixedTokens) / Math.max(1, total));
  const references = referenceTokens(messages);
  const roomUnder = (limit: number) => Math.max(0, (limit - fixedTokens) / scale - references);
  const room = roomUnder(trigger);
  const summaryTokens = Math.floor(Math.min(SUMMARY_TOKENS.most, Math.max(SUMMARY_TOKENS.least, room * SUMMARY_SHARE)));

  const spoken = messages.filter(isSpoken);
  const task = taskWithin(step.task, room * STEERING_SHARE);
  const taskTokens = sizeOf([...task]);
  // After an overflow the estimate has proved wrong, and all that is known is that this much is too much.
  const ceiling = reason === "overflow" ? (sizeOf(spoken) - taskTokens) / 2 : Infinity;
  const isShort = reason === "asked" && spoken.length <= keepMessages;
  const most = {
    messages: isShort ? spoken.length / 2 : keepMessages,
    tokens: Math.min(ceiling, (room - taskTokens) * KEPT_SHARE),
  };
  const cut = cutPoint(messages, most, task);
  const older = messages.slice(0, cut);
  const recent = messages.slice(cut);

  if (trim && reason !== "asked") {
    const kept = [...older.filter((each) => isSpoken(each) || isSummary(each)).map(withoutResult), ...recent];
    const target = Math.min(
      room * (1 - LEAST_GAIN_SHARE),
      (total - references) * (reason === "overflow" ? KEPT_SHARE : 1),
    );
    if (sizeOf(kept) < target) return { toSummarize: [], summaryTokens, kept, shortensInput: false };
  }

  const leaving = older.filter((message) => isSpoken(message) && !task.has(message));
  const staying = [
    ...older.filter((message) => task.has(message) || (!leaving.length && isSummary(message))),
    ...recent,
  ];
  const stayingTokens = sizeOf(staying.filter(isSpoken));
  const gain =
    sizeOf(leaving) + Math.max(0, sizeOf(older.filter((each) => !isSpoken(each) && !isSummary(each))) - references);

  const reply = Math.min(step.maxOutputTokens ?? Infinity, contextWindow / 8);
  const capacity = roomUnder(Math.max(trigger, contextWindow - reply)) - summaryTokens;
  let limit = stayingTokens > capacity ? capacity * KEPT_SHARE : Infinity;
  if (reason === "overflow" && gain < stayingTokens * LEAST_GAIN_SHARE) limit = Math.min(limit, stayingTokens / 2);
  // The window may be a guess, so the user's own words are cut only once the provider has refused them.
  const mayCut = (message: Message) => isSpoken(message) && (reason === "overflow" || message.role !== "user");
  const kept = shortenToFit(staying, mayCut, limit - sizeOf(staying.filter((each) => isSpoken(each) && !mayCut(each))));

  const leastGain = reason === "step" ? Math.max(room * LEAST_GAIN_SHARE, SUMMARY_TOKENS.least / scale) : 1;
  if (gain + sizeOf(staying) - sizeOf(kept) < leastGain) return undefined;
  return {
    toSummarize: leaving.length ? older.filter((message) => isSpoken(message) || isSummary(message)) : [],
    summaryTokens,
    kept,
    shortensInput: kept.some((message, index) => message.role === "user" && message !== staying[index]),
  };
}

import { type Message, messageTokens, type Step } from "../../kit.ts";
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

/** A trigger below the fixed part could never be got under, so it moves to three times that, if the window has room. */
export function triggerOf({ contextWindow, fixedTokens }: Situation, setting?: number) {
  const wanted = setting ?? Math.floor(contextWindow * TRIGGER_SHARE);
  if (fixedTokens < wanted) return { tokens: wanted, raised: false };
  const left = contextWindow > fixedTokens ? contextWindow - fixedTokens : contextWindow;
  return { tokens: Math.floor(fixedTokens + Math.min(2 * fixedTokens, left * TRIGGER_SHARE)), raised: true };
}

const isSpoken = (message: Message) => message.role !== "user" || message.reference === undefined;

/** What a summary may replace: what was said, and the summary before. */
const isHistory = (message: Message) => isSpoken(message) || isSummary(message);

/** A new epoch keeps only the latest of each reference. */
function withoutStale(messages: readonly Message[]): Message[] {
  const nameOf = (message: Message) => (message.role === "user" ? message.reference : undefined);
  const latest = new Map(messages.map((message) => [nameOf(message), message]));
  return messages.filter((message) => isSpoken(message) || latest.get(nameOf(message)) === message);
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

interface Settings {
  trigger: number;
  keepMessages: number;
  trim: boolean;
}

/** How to make the context smaller, or `undefined` if nothing worth a new epoch can be gained. */
export function planCompaction(step: Situation, { trigger, keepMessages, trim }: Settings): Plan | undefined {
  const { reason, fixedTokens, contextWindow } = step;
  const messages = withoutStale(step.messages);
  const total = sizeOf(step.messages);
  const references = sizeOf(messages.filter((message) => !isHistory(message)));
  // Sizes here are estimates, so limits shrink by as much as the provider counts more.
  const scale = Math.max(1, (step.tokens - fixedTokens) / Math.max(1, total));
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
  const [older, recent] = [messages.slice(0, cut), messages.slice(cut)];

  // Dropping stale references, and with `trim` old results, costs nothing and may be enough.
  const enough = Math.min(
    room * (1 - LEAST_GAIN_SHARE),
    (total - references) * (reason === "overflow" ? KEPT_SHARE : 1),
  );
  const free = reason === "asked" ? [] : [messages, ...(trim ? [[...older.map(withoutResult), ...recent]] : [])];
  const unsummarized = free.find((kept) => sizeOf(kept) - references < enough);
  if (unsummarized) return { toSummarize: [], summaryTokens, kept: unsummarized, shortensInput: false };

  const leaving = older.filter((message) => isSpoken(message) && !task.has(message));
  const staying = leaving.length ? [...older.filter((message) => task.has(message)), ...recent] : messages;
  const gain = sizeOf(leaving) + total - sizeOf(messages);

  const reply = Math.min(step.maxOutputTokens ?? Infinity, contextWindow / 8);
  const capacity = roomUnder(Math.max(trigger, contextWindow - reply)) - summaryTokens;
  const kept = fitted(staying, { capacity, gain, refused: reason === "overflow" });

  // When what cannot go leaves little room under the trigger, a new epoch at every step would cost more than it saves.
  const stretch = Math.max(room, Math.min(fixedTokens / scale + references, capacity));
  const leastGain = reason === "step" ? Math.max(stretch * LEAST_GAIN_SHARE, SUMMARY_TOKENS.least / scale) : 1;
  if (gain + sizeOf(staying) - sizeOf(kept) < leastGain) return undefined;
  return {
    toSummarize: leaving.length ? older.filter(isHistory) : [],
    summaryTokens,
    kept,
    shortensInput: kept.some((message, index) => message.role === "user" && message !== staying[index]),
  };
}

/** Shortens what must stay if it is over the window, or if the provider has `refused` it and little else can go. */
function fitted(staying: Message[], { capacity, gain, refused }: { capacity: number; gain: number; refused: boolean }) {
  const spoken = staying.filter(isSpoken);
  const size = sizeOf(spoken);
  const limit = Math.min(
    size > capacity ? capacity * KEPT_SHARE : Infinity,
    refused && gain < size * LEAST_GAIN_SHARE ? size / 2 : Infinity,
  );
  // The window may be a guess, so the user's own words are cut only once the provider has refused them.
  const mayCut = (message: Message) => isSpoken(message) && (refused || message.role !== "user");
  return shortenToFit(staying, mayCut, limit - sizeOf(spoken.filter((message) => !mayCut(message))));
}

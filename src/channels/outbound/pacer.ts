import { LRUCache } from "lru-cache";
import { pause } from "../../lib/abort.ts";
import type { ChannelAdapter } from "../define.ts";

const SECOND_MS = 1000;
const MINUTE_MS = 60_000;
const MAX_CHATS = 10_000;

/** Keeps this process's messages under the platform's rate limits. */
export interface Pacer {
  /** Takes the right to send one message, and returns 0. If the chat is at its limit, returns how long that lasts. */
  take(chatId: string, signal: AbortSignal): Promise<number>;
  /** A draft gets only the first half of each limit, so that answers never wait for drafts. */
  takeForDraft(chatId: string): boolean;
}

/** How long until fewer than `limit` of `times` are within the last `spanMs`. It drops the older ones. */
function waitFor(times: number[], limit: number, spanMs: number): number {
  const now = Date.now();
  while (times.length && times[0]! <= now - spanMs) times.shift();
  return times.length < limit ? 0 : times.at(-Math.ceil(limit))! + spanMs - now;
}

export function createPacer({ perSecond = Infinity, perChatPerMinute = Infinity }: ChannelAdapter["rate"] = {}): Pacer {
  const all: number[] = [];
  const byChat = new LRUCache<string, number[]>({ maxSize: MAX_CHATS, sizeCalculation: () => 1 });
  const timesOf = (chatId: string) => byChat.get(chatId) ?? [];

  function count(chatId: string): void {
    all.push(Date.now());
    byChat.set(chatId, [...timesOf(chatId), Date.now()]);
  }

  return {
    async take(chatId, signal) {
      for (;;) {
        const chatWaitMs = waitFor(timesOf(chatId), perChatPerMinute, MINUTE_MS);
        if (chatWaitMs) return chatWaitMs;
        const waitMs = waitFor(all, perSecond, SECOND_MS);
        if (!waitMs) break;
        await pause(waitMs, signal);
      }
      count(chatId);
      return 0;
    },
    takeForDraft(chatId) {
      if (waitFor(timesOf(chatId), perChatPerMinute / 2, MINUTE_MS) || waitFor(all, perSecond / 2, SECOND_MS)) {
        return false;
      }
      count(chatId);
      return true;
    },
  };
}

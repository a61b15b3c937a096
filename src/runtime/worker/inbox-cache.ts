import { LRUCache } from "lru-cache";
import type { Item } from "../../session/inbox.ts";
import { outlineOf } from "../log/inbox.ts";

const MAX_ITEMS = 20_000;

/**
 * The outlines of the input that waits behind suspended turns, so that each new arrival does not make a worker read all
 * the earlier ones again. Name a session together with its head: consuming such input moves the head.
 */
export interface InboxCache {
  take(key: string): Item[];
  keep(key: string, items: Item[]): void;
}

const isInput = ({ type }: Item) => type === "steer" || type === "observe" || type === "turn";

export function createInboxCache(): InboxCache {
  const inboxes = new LRUCache<string, Item[]>({ maxSize: MAX_ITEMS, sizeCalculation: (items) => items.length });
  return {
    take(key) {
      const items = inboxes.get(key) ?? [];
      inboxes.delete(key);
      return items;
    },
    keep(key, items) {
      // Another process can consume other items without writing an entry.
      if (items.length && items.every(isInput)) inboxes.set(key, items.map(outlineOf));
    },
  };
}

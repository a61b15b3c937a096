import type { InboxItem, SessionKey, Store } from "../../core/store.ts";
import { decodeItem, type Item } from "../../session/inbox.ts";
import { inboxPages, PAGE_BYTES } from "./pages.ts";
import { unreadableError } from "./read.ts";

/** An item whose input or messages were left in the store. What remains is enough to decide what a session does next. */
type Outline = Item & { outline: true };

export const isOutline = (item: Item): item is Outline => "outline" in item;

export function outlineOf(item: Item): Item | Outline {
  switch (item.type) {
    case "turn":
    case "timer":
      return { ...item, input: [], settings: {}, outline: true };
    case "steer":
      return { ...item, input: [], outline: true };
    case "observe":
      return { ...item, messages: [], outline: true };
    default:
      return item;
  }
}

function decode(key: SessionKey, stored: InboxItem): Item {
  try {
    return decodeItem(stored);
  } catch (cause) {
    throw unreadableError(key, `Inbox item ${stored.id}`, cause);
  }
}

/**
 * The items that follow the item `after`, and perhaps earlier ones. Only the first `wholeBytes` are kept whole,
 * and the rest as outlines, so a queue of any size fits in memory and an interrupt behind it is seen.
 * With `wholeTimers`, scheduled turns are all kept whole.
 */
export async function readInbox(
  store: Store,
  key: SessionKey,
  { after, wholeBytes = 0, wholeTimers }: { after?: string; wholeBytes?: number; wholeTimers?: boolean } = {},
): Promise<Item[]> {
  const items = new Map<string, Item>();
  let bytes = 0;
  for await (const page of inboxPages(store, key, after)) {
    for (const stored of page) {
      if (items.has(stored.id)) continue;
      const item = decode(key, stored);
      bytes += stored.data.length;
      const isWhole = bytes <= wholeBytes || (wholeTimers && item.type === "timer");
      items.set(item.id, isWhole ? item : outlineOf(item));
    }
  }
  return [...items.values()];
}

/** The whole item `id`, which follows the item `after`, and about a page of those behind it. */
export async function readWholeItems(store: Store, key: SessionKey, id: string, after?: string): Promise<Item[]> {
  for await (const page of inboxPages(store, key, after)) {
    const start = page.findIndex((stored) => stored.id === id);
    if (start < 0) continue;
    const items: Item[] = [];
    let bytes = 0;
    for (const stored of page.slice(start)) {
      if (bytes >= PAGE_BYTES) break;
      items.push(decode(key, stored));
      bytes += stored.data.length;
    }
    return items;
  }
  return [];
}

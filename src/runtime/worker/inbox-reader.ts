import type { Lease, Store } from "../../core/store.ts";
import type { Journal } from "../../engine/run.ts";
import { applyInboxItem } from "../../session/apply-inbox.ts";
import { isUntrusted, UNTRUSTED } from "../../session/control.ts";
import type { Item } from "../../session/inbox.ts";
import { readInbox } from "../log/read.ts";

/** The lease holder's copy of a session's inbox. It is read from the store again only when it is stale. */
export interface InboxReader {
  readonly items: Item[];
  /** The store's count of arrivals when `items` was read. */
  readonly seen: number;
  /** The store may have items that `items` lacks. */
  readonly stale: boolean;
  /** Items have come since the last `applyTo`. */
  readonly hasNewItems: boolean;
  /** Given the store's count of arrivals, marks the copy stale only if that count has grown. */
  markStale(arrivals?: number): void;
  /** Reads the inbox if the copy is stale. Reads run one at a time. */
  refresh(): Promise<void>;
  markConsumed(ids: string[]): void;
  /** Applies and consumes the items that need no new turn, such as answers and values. */
  applyTo(journal: Journal): void;
}

/** Removes the item from the inbox in the next commit. An untrusted item marks the whole session as untrusted. */
export function consumeItem(journal: Journal, item: Item): void {
  journal.apply({ consume: [item.id] });
  if (item.untrusted && !isUntrusted(journal.control))
    journal.append({ type: "values", values: { [UNTRUSTED]: true } });
}

export function createInboxReader(store: Store, lease: Lease, onNewItems: () => void): InboxReader {
  // Items that were consumed here. The store still has them until the commit is written.
  let consumedIds = new Set<string>();
  let arrivals = lease.arrivals;
  let reading: Promise<void> = Promise.resolve();

  async function read(): Promise<void> {
    if (!inbox.stale) return;
    inbox.stale = false;
    const covered = arrivals;
    const stored = await readInbox(store, lease.key);
    const knownIds = new Set(inbox.items.map(({ id }) => id));
    consumedIds = new Set(stored.map(({ id }) => id).filter((id) => consumedIds.has(id)));
    inbox.items = stored.filter(({ id }) => !consumedIds.has(id));
    inbox.seen = covered;
    if (inbox.items.every(({ id }) => knownIds.has(id))) return;
    inbox.hasNewItems = true;
    onNewItems();
  }

  const inbox = {
    items: [] as Item[],
    seen: -1,
    stale: true,
    hasNewItems: false,
    markStale(count?: number) {
      if (count !== undefined && count <= arrivals) return;
      arrivals = count ?? arrivals;
      inbox.stale = true;
    },
    refresh() {
      const attempt = reading.then(read);
      reading = attempt.catch(() => inbox.markStale());
      return attempt;
    },
    markConsumed(ids: string[]) {
      for (const id of ids) consumedIds.add(id);
      inbox.items = inbox.items.filter(({ id }) => !consumedIds.has(id));
    },
    applyTo(journal: Journal) {
      inbox.hasNewItems = false;
      for (const item of inbox.items) {
        const change = applyInboxItem(journal.control, item, inbox.items);
        if (!change) continue;
        consumeItem(journal, item);
        journal.apply(change);
      }
    },
  };
  return inbox;
}

import type { Lease, Store } from "../../core/store.ts";
import type { Journal } from "../../engine/run.ts";
import { applyInboxItem } from "../../session/apply-inbox.ts";
import { isUntrusted, UNTRUSTED } from "../../session/control.ts";
import type { Item } from "../../session/inbox.ts";
import { readInbox } from "../log/read.ts";

/** The holder's view of a session's inbox, read again only when there is reason to. */
export interface InboxReader {
  readonly items: Item[];
  /** The arrivals that `items` is known to cover. */
  readonly seen: number;
  readonly stale: boolean;
  /** Items have come since the last `absorbInto`. */
  readonly hasNewItems: boolean;
  /** The store's count of arrivals, or with none, a hint that there may be more. */
  expect(arrivals?: number): void;
  refresh(): Promise<void>;
  consumed(ids: string[]): void;
  applyTo(journal: Journal): void;
}

export function consumeItem(journal: Journal, item: Item): void {
  journal.apply({ consume: [item.id] });
  if (item.untrusted && !isUntrusted(journal.control))
    journal.append({ type: "values", values: { [UNTRUSTED]: true } });
}

export function createInboxReader(store: Store, lease: Lease, onNewItems: () => void): InboxReader {
  // Consumed here, but perhaps not yet in the store.
  let gone = new Set<string>();
  let arrivals = lease.arrivals;
  let reading: Promise<void> = Promise.resolve();

  async function read(): Promise<void> {
    if (!inbox.stale) return;
    inbox.stale = false;
    const covered = arrivals;
    const stored = await readInbox(store, lease.key);
    const before = new Set(inbox.items.map(({ id }) => id));
    gone = new Set(stored.flatMap(({ id }) => (gone.has(id) ? [id] : [])));
    inbox.items = stored.filter(({ id }) => !gone.has(id));
    inbox.seen = covered;
    if (inbox.items.every(({ id }) => before.has(id))) return;
    inbox.hasNewItems = true;
    onNewItems();
  }

  const inbox = {
    items: [] as Item[],
    seen: -1,
    stale: true,
    hasNewItems: false,
    expect(count?: number) {
      if (count !== undefined && count <= arrivals) return;
      arrivals = count ?? arrivals;
      inbox.stale = true;
    },
    refresh() {
      const attempt = reading.then(read);
      reading = attempt.catch(() => inbox.expect());
      return attempt;
    },
    consumed(ids: string[]) {
      for (const id of ids) gone.add(id);
      inbox.items = inbox.items.filter(({ id }) => !gone.has(id));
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

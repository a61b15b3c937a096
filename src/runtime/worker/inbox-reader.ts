import type { Lease, Store } from "../../core/store.ts";
import type { Journal } from "../../engine/run.ts";
import { applyInboxItem } from "../../session/apply-inbox.ts";
import { isUntrusted, UNTRUSTED } from "../../session/control.ts";
import type { Item } from "../../session/inbox.ts";
import { readInbox, readWholeItems } from "../log/inbox.ts";
import { PAGE_BYTES } from "../log/pages.ts";
import { leaseLostError } from "./journal.ts";

/** Input that joins a longer queue is kept only in outline, however small it is. */
const SHORT_QUEUE = 16;

const isUrgent = ({ type }: Item) => type === "withdraw" || type === "title" || type === "feedback";

/** The lease holder's copy of a session's inbox. When it is stale, only the items that are new are read. */
export interface InboxReader {
  /** Input may be there only in outline. It must be loaded before it is used. */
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
  /** Replaces an outline in `items` with the whole item, and returns that. */
  load(outline: Item): Promise<Item>;
  /** Starts from the items that an earlier lease had read. Call it before the first `refresh`. */
  restore(items: Item[]): void;
  markConsumed(ids: string[]): void;
  /** Applies and consumes the items that need no new turn, such as answers and values. */
  applyTo(journal: Journal): void;
  /** As `applyTo`, but only for the items that are safe in the middle of a step. Returns whether there were any. */
  applyUrgentTo(journal: Journal): boolean;
}

/** Removes the item from the inbox in the next commit. An untrusted item marks the whole session as untrusted. */
export function consumeItem(journal: Journal, item: Item): void {
  journal.apply({ consume: [item.id] });
  if (item.untrusted && !isUntrusted(journal.control))
    journal.append({ type: "values", values: { [UNTRUSTED]: true } });
}

export function createInboxReader(store: Store, lease: Lease, onNewItems: () => void): InboxReader {
  // Items that were consumed here. The store still has them until the commit is written.
  const consumedIds = new Set<string>();
  let arrivals = lease.arrivals;
  let reading: Promise<void> = Promise.resolve();

  async function read(): Promise<void> {
    if (!inbox.stale) return;
    inbox.stale = false;
    const covered = arrivals;
    const after = inbox.items.at(-1)?.id;
    const stored = await readInbox(store, lease.key, {
      after,
      wholeBytes: inbox.items.length < SHORT_QUEUE ? PAGE_BYTES : 0,
    });
    const knownIds = new Set(inbox.items.map(({ id }) => id));
    const added = stored.filter(({ id }) => !knownIds.has(id) && !consumedIds.has(id));
    inbox.seen = covered;
    if (!added.length) return;
    inbox.items = inbox.items.concat(added);
    inbox.hasNewItems = true;
    onNewItems();
  }

  async function load({ id }: Item): Promise<Item> {
    const previous = inbox.items[inbox.items.findIndex((item) => item.id === id) - 1];
    const whole = await readWholeItems(store, lease.key, id, previous?.id);
    // Only the lease's holder consumes items.
    if (!whole.length) throw leaseLostError();
    const byId = new Map(whole.map((item) => [item.id, item]));
    inbox.items = inbox.items.map((item) => byId.get(item.id) ?? item);
    return whole[0]!;
  }

  function apply(journal: Journal, items: Item[]): void {
    for (const item of items) {
      const change = applyInboxItem(journal.control, item, inbox.items, journal.now());
      if (!change) continue;
      consumeItem(journal, item);
      journal.apply(change);
    }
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
    load,
    restore(items: Item[]) {
      inbox.items = items;
    },
    markConsumed(ids: string[]) {
      for (const id of ids) consumedIds.add(id);
      inbox.items = inbox.items.filter(({ id }) => !consumedIds.has(id));
    },
    applyTo(journal: Journal) {
      inbox.hasNewItems = false;
      apply(journal, inbox.items);
    },
    applyUrgentTo(journal: Journal): boolean {
      const urgent = inbox.items.filter(isUrgent);
      apply(journal, urgent);
      return urgent.length > 0;
    },
  };
  return inbox;
}

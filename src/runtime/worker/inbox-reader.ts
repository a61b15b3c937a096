import type { Lease, Store } from "../../core/store.ts";
import type { Journal } from "../../engine/run.ts";
import { applyInboxItem } from "../../session/apply-inbox.ts";
import { UNTRUSTED } from "../../session/control.ts";
import type { Item } from "../../session/inbox.ts";
import { readInbox } from "../log/read.ts";

/** The holder's view of a session's inbox, read again only when there is reason to. */
export interface Mailbox {
  readonly items: Item[];
  /** The arrivals that `items` is known to cover. */
  readonly seen: number;
  readonly stale: boolean;
  /** Items have come since the last `absorbInto`. */
  readonly hasNews: boolean;
  /** The store's count of arrivals, or with none, a hint that there may be more. */
  expect(arrivals?: number): void;
  refresh(): Promise<void>;
  consumed(ids: string[]): void;
  absorbInto(journal: Journal): void;
}

export function takeItem(journal: Journal, item: Item): void {
  journal.apply({ consume: [item.id] });
  if (item.untrusted && !journal.control.values[UNTRUSTED])
    journal.append({ type: "values", values: { [UNTRUSTED]: true } });
}

export function createMailbox(store: Store, lease: Lease, onNews: () => void): Mailbox {
  // Consumed here, but perhaps not yet in the store.
  let gone = new Set<string>();
  let arrivals = lease.arrivals;
  let reading: Promise<void> = Promise.resolve();

  async function read(): Promise<void> {
    if (!mailbox.stale) return;
    mailbox.stale = false;
    const covered = arrivals;
    const stored = await readInbox(store, lease.key);
    const before = new Set(mailbox.items.map(({ id }) => id));
    gone = new Set(stored.flatMap(({ id }) => (gone.has(id) ? [id] : [])));
    mailbox.items = stored.filter(({ id }) => !gone.has(id));
    mailbox.seen = covered;
    if (mailbox.items.every(({ id }) => before.has(id))) return;
    mailbox.hasNews = true;
    onNews();
  }

  const mailbox = {
    items: [] as Item[],
    seen: -1,
    stale: true,
    hasNews: false,
    expect(count?: number) {
      if (count !== undefined && count <= arrivals) return;
      arrivals = count ?? arrivals;
      mailbox.stale = true;
    },
    refresh() {
      const attempt = reading.then(read);
      reading = attempt.catch(() => mailbox.expect());
      return attempt;
    },
    consumed(ids: string[]) {
      for (const id of ids) gone.add(id);
      mailbox.items = mailbox.items.filter(({ id }) => !gone.has(id));
    },
    absorbInto(journal: Journal) {
      mailbox.hasNews = false;
      for (const item of mailbox.items) {
        const change = applyInboxItem(journal.control, item, mailbox.items);
        if (!change) continue;
        takeItem(journal, item);
        journal.apply(change);
      }
    },
  };
  return mailbox;
}

import { BelayError } from "../../core/errors.ts";
import type { SessionKey, Store, StoredEntry, Summary } from "../../core/store.ts";
import type { Runtime } from "../runtime.ts";
import { deleteOrphanedImages, type Images, saveImages } from "./images.ts";
import { yieldToOthers } from "./pages.ts";

// A long fork or import is written, a page at a time, to a hidden session that gets its real id at the end. The writer
// holds that session's lease. If the writer dies, the lease expires, and the worker that takes it deletes the draft.

/** Longer than any id that a caller can give. */
const DRAFT_PREFIX = "belay:draft".padEnd(300, ":");

export const isDraft = ({ sessionId }: SessionKey): boolean => sessionId.startsWith(DRAFT_PREFIX);

/** A new session's log, which nobody sees before `finish`. */
export interface Draft {
  saveImages(images: Images): Promise<void>;
  append(entries: StoredEntry[]): Promise<void>;
  finish(log: { entries: StoredEntry[]; summary: Summary; checkpoint: StoredEntry }): Promise<void>;
  /** Removes what was written. It never rejects. */
  discard(): Promise<void>;
}

const conflictError = ({ sessionId }: SessionKey, problem: string) =>
  new BelayError("conflict", `The session ${JSON.stringify(sessionId)} ${problem}`);

const existsError = (key: SessionKey) => conflictError(key, "exists already. Delete it, or choose another id.");

/** Call it only with the draft's lease. */
export async function deleteDraft(store: Store, draftKey: SessionKey): Promise<void> {
  await deleteOrphanedImages(store, { ...draftKey, sessionId: draftKey.sessionId.slice(DRAFT_PREFIX.length) });
  await store.delete(draftKey);
}

/** Holds the entries in memory, and stores them in one write. */
export function heldDraft(store: Store, key: SessionKey): Draft {
  const pages: StoredEntry[][] = [];
  return {
    async saveImages(images) {
      if (await store.get(key)) throw existsError(key);
      await saveImages(store, key, images);
    },
    async append(entries) {
      pages.push(entries);
      await yieldToOthers(store, key);
    },
    async finish({ entries, summary }) {
      if (!(await store.create(key, { entries: [...pages, entries].flat(), summary }))) throw existsError(key);
    },
    discard: () => deleteOrphanedImages(store, key),
  };
}

/** A draft in the store, or in memory if the store lacks `append` or `rename`. */
export async function openDraft(runtime: Runtime, key: SessionKey): Promise<Draft> {
  const { store, leases, leaseMs } = runtime;
  if (!store.append || !store.rename) return heldDraft(store, key);
  if (await store.get(key)) throw existsError(key);

  const draftKey = { ...key, sessionId: DRAFT_PREFIX + key.sessionId };
  // As a child it is in no list, and deleting the session that it will become deletes it too.
  const hidden: Summary = { title: "", state: "idle", pending: 0, parent: key.sessionId };
  const isNew = await store.create(draftKey, { entries: [], summary: hidden });
  const lease = await store.acquire(draftKey, leaseMs);
  if (!lease) throw conflictError(key, "is being written by another fork or import. Wait, or choose another id.");
  if (!isNew) {
    await deleteDraft(store, draftKey);
    return openDraft(runtime, key);
  }

  let isLost = false;
  function lose(): BelayError {
    isLost = true;
    return conflictError(key, "was deleted while it was being copied, or this process was silent for too long.");
  }
  const stopRenewing = leases.keep(lease, { lost: lose });

  const append: Draft["append"] = async (entries) => {
    if (!(await store.append!(lease, entries))) throw lose();
    await yieldToOthers(store, key);
  };

  return {
    saveImages: (images) => saveImages(store, key, images, { ifSession: lease }),
    append,
    async finish({ entries, summary, checkpoint }) {
      await append(entries);
      // Without a checkpoint, each read of the new session's state would read its whole log.
      if ((await store.commit(lease, { checkpoint })) === undefined) throw lose();
      const renamed = await store.rename!(lease, key.sessionId, summary);
      if (!renamed) throw (await store.get(key)) ? existsError(key) : lose();
      stopRenewing();
    },
    async discard() {
      stopRenewing();
      // If this fails, a worker deletes the draft when its lease expires.
      if (!isLost) await deleteDraft(store, draftKey).catch(() => {});
    },
  };
}

import { hasCode } from "../../core/errors.ts";
import type { SessionKey, Store } from "../../core/store.ts";

// A call's session may be gone because it was deleted, or because its user was erased. Only an erasure deletes this note.
const noteOf = ({ agent, userId }: Omit<SessionKey, "sessionId">) =>
  [{ agent, userId, area: "belay:user" }, "deletedInMidTurn"] as const;

/** Call it before deleting a session, so that a reply which is under way still counts toward the user's quota. */
export async function noteDeletion(store: Store, key: SessionKey): Promise<void> {
  if (!key.userId || (await store.get(key))?.state !== "running") return;
  await store.files.put(...noteOf(key), new Uint8Array()).catch((error) => {
    // Deleting is how a full store gets room again.
    if (!hasCode(error, "store_error")) throw error;
  });
}

export async function hasDeletionNote(store: Store, agent: string, userId: string): Promise<boolean> {
  return (await store.files.get(...noteOf({ agent, userId }))) !== undefined;
}

import { randomBytes } from "node:crypto";
import { hasCode } from "../../core/errors.ts";
import type { Store } from "../../core/store.ts";

/**
 * The key that signs links to an agent's files, and encrypts its callbacks' tokens. It is made on first use and kept in
 * the store, so every node has it.
 */
export async function loadLinkKey({ files }: Store, agent: string): Promise<Uint8Array> {
  const file = [{ agent, userId: "", area: "belay:keys" }, "links"] as const;
  const stored = await files.get(...file);
  if (stored) return stored.data;
  await files.put(...file, randomBytes(32), { ifVersion: null }).catch((error) => {
    // A conflict means that another node has just stored a key, which is then used.
    if (!hasCode(error, "conflict")) throw error;
  });
  return (await files.get(...file))!.data;
}

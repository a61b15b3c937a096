import { type PassageStore, SESSIONS_COLLECTION } from "../../core/passage-store.ts";
import { keyText, type SessionKey } from "../../core/store.ts";
import { createMemoryPassages } from "../../lib/search/memory-passages.ts";
import type { MemorySession } from "./session.ts";

const collectionOf = ({ agent, userId }: SessionKey) => ({ agent, userId, name: SESSIONS_COLLECTION });

export function createPassages(sessions: Map<string, MemorySession>): {
  passages: PassageStore;
  removeSessionPassages(key: SessionKey): void;
  erasePassages(agent: string, userId: string): void;
} {
  const { extend, version, erase, ...collections } = createMemoryPassages((key) => sessions.get(keyText(key)));
  /** A session's document has its last indexed entry as its version. */
  const indexedTo = (key: SessionKey) => Number(version(collectionOf(key), key.sessionId) ?? 0);

  const passages: PassageStore = {
    ...collections,
    async behind(agent, userId) {
      return [...sessions.values()]
        .filter(({ key }) => key.agent === agent && (userId === undefined || key.userId === userId))
        .filter(({ key, log }) => log.length > indexedTo(key))
        .sort((a, b) => a.updatedAt - b.updatedAt)
        .map(({ key, incarnation }) => ({ key: { ...key }, incarnation, indexed: indexedTo(key) }));
    },
    async append({ key, incarnation, indexed }, to, added) {
      if (sessions.get(keyText(key))?.incarnation !== incarnation || indexedTo(key) !== indexed) return false;
      extend(collectionOf(key), key.sessionId, String(to), added);
      return true;
    },
  };

  return {
    passages,
    removeSessionPassages: (key) => void collections.remove(collectionOf(key), [key.sessionId]),
    erasePassages: erase,
  };
}

import { keyText, type SearchIndex } from "../../core/store.ts";
import { type MemorySession, userKey } from "./session.ts";

interface IndexedEntry {
  session: MemorySession;
  seq: number;
  terms: Set<string>;
}

export function createMemorySearch(sessions: Map<string, MemorySession>): {
  search: SearchIndex;
  removeFromIndex(session: MemorySession): void;
} {
  /** For each user and term, the entries that hold it, in the order they were indexed. */
  const users = new Map<string, Map<string, IndexedEntry[]>>();

  const search: SearchIndex = {
    async behind(agent, userId) {
      return [...sessions.values()]
        .filter(({ key, log, indexed }) => key.agent === agent && key.userId === userId && log.length > indexed)
        .map(({ key, indexed }) => ({ key: { ...key }, indexed }));
    },
    async add(key, { from, to }, entries) {
      const session = sessions.get(keyText(key));
      if (!session || session.indexed < from || session.indexed >= to || session.log.length < to) return;
      const user = userKey(key.agent, key.userId);
      const postings = users.get(user) ?? new Map<string, IndexedEntry[]>();
      users.set(user, postings);
      for (const { seq, terms } of entries) {
        if (seq <= session.indexed) continue;
        const entry = { session, seq, terms: new Set(terms) };
        for (const term of entry.terms) {
          const holders = postings.get(term);
          if (holders) holders.push(entry);
          else postings.set(term, [entry]);
        }
      }
      session.indexed = to;
    },
    async find(agent, userId, terms, limit) {
      const postings = users.get(userKey(agent, userId));
      const [rarest = []] = terms.map((term) => postings?.get(term) ?? []).sort((a, b) => a.length - b.length);
      const hits = [];
      for (let at = rarest.length - 1; at >= 0 && hits.length < limit; at--) {
        const entry = rarest[at]!;
        if (terms.every((term) => entry.terms.has(term))) hits.push({ key: { ...entry.session.key }, seq: entry.seq });
      }
      return hits;
    },
  };

  function removeFromIndex(session: MemorySession): void {
    const user = userKey(session.key.agent, session.key.userId);
    const postings = users.get(user);
    if (!postings || !session.indexed) return;
    for (const [term, holders] of postings) {
      const kept = holders.filter((entry) => entry.session !== session);
      if (kept.length) postings.set(term, kept);
      else postings.delete(term);
    }
    if (!postings.size) users.delete(user);
  }

  return { search, removeFromIndex };
}

import type { SessionPassage } from "../../core/indexes.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import { byScore, countWords, scoreTexts } from "../../lib/search/bm25.ts";
import { queryWords } from "../../lib/search/words.ts";
import { indexTerms } from "../../lib/text-search.ts";
import { isDraft } from "./drafts.ts";
import { logPages, yieldToOthers } from "./pages.ts";
import { decodeStored, readLog } from "./read.ts";
import { passagesIn, toSessionPassage } from "./session-passages.ts";

// The search of sessions on a store that has no `passages`. Its `search` only finds the newest entries that hold some
// terms, so those are read and ranked here.

const ENTRIES_PER_WORD = 30;
const MAX_SINGLE_WORDS = 16;

/** The words as they were written too, because what is in this index already has no others. */
const termsOf = (text: string) => [...new Set([...indexTerms(text), ...countWords([text]).stems.keys()])];

async function indexEntries(store: Store, key: SessionKey, indexed: number): Promise<void> {
  for await (const page of logPages(store, key, { after: indexed })) {
    const entries = page.map((stored) => {
      const texts = passagesIn(decodeStored(key, stored)).map(({ text }) => text);
      return { seq: stored.seq, terms: termsOf(texts.join("\n")) };
    });
    const range = { from: page[0]!.seq - 1, to: page.at(-1)!.seq };
    const withTerms = entries.filter(({ terms }) => terms.length);
    await store.search.add(key, range, withTerms);
  }
}

/** The best passages of the newest entries that have all the query's words, or with `anyWord` one of them. */
export async function searchEntries(
  store: Store,
  { agent, userId }: Omit<SessionKey, "sessionId">,
  query: string,
  { limit, anyWord }: { limit: number; anyWord: boolean },
): Promise<SessionPassage[]> {
  const words = queryWords(query).filter(({ kind }) => anyWord || kind !== "part");
  if (!words.length) return [];
  for (const { key, indexed } of await store.search.behind(agent, userId)) {
    if (!isDraft(key)) await indexEntries(store, key, indexed);
  }
  const groups = [words, ...(anyWord ? words.slice(0, MAX_SINGLE_WORDS).map((word) => [word]) : [])];
  const entries = new Map<string, { key: SessionKey; seq: number }>();
  for (const group of groups) {
    const count = anyWord ? Math.max(ENTRIES_PER_WORD, group === words ? limit : 0) : limit;
    for (const terms of [group.map(({ stem }) => stem), group.map(({ text }) => text)]) {
      for (const hit of await store.search.find(agent, userId, terms, count)) {
        entries.set(`${hit.seq} ${hit.key.sessionId}`, hit);
      }
    }
  }
  const passages: SessionPassage[] = [];
  for (const { key, seq } of entries.values()) {
    await yieldToOthers(store, key);
    await readLog(store, key, { after: seq - 1, to: seq }, (entry) => {
      const all = passagesIn(entry).map((passage) => toSessionPassage(key.sessionId, passage));
      // Only the best few of a long entry are kept, so that memory stays bounded.
      passages.push(...rank(query, all).slice(0, anyWord ? 3 : 1));
    });
  }
  return rank(query, passages);
}

function rank(query: string, passages: SessionPassage[]): SessionPassage[] {
  const texts = passages.map(({ text }) => [text]);
  return byScore(passages, scoreTexts(query, texts));
}

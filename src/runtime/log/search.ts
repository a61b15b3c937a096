import type { SearchHit } from "../../core/agent.ts";
import { type Message, textOf } from "../../core/message.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import { head } from "../../lib/text.ts";
import { excerpt, indexTerms, queryTerms } from "../../lib/text-search.ts";
import type { Entry } from "../../session/facts.ts";
import { messagesOf } from "../../session/transcript.ts";
import { isDraft } from "./drafts.ts";
import { logPages, yieldToOthers } from "./pages.ts";
import { decodeStored, readLog } from "./read.ts";

const INDEXED_CHARS = 100_000;
const MAX_TERMS = 32;
const EXCERPT_CHARS = 240;

function searchableText(message: Message): string {
  const args =
    message.role === "assistant" ? (message.toolCalls ?? []).flatMap((call) => Object.values(call.args)) : [];
  const argTexts = args.map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  return head([textOf(message.content), ...argTexts].join("\n"), INDEXED_CHARS);
}

const messagesIn = (entry: Entry) => entry.facts.flatMap(messagesOf);

/** Adds the entries after `indexed` to the search index. */
async function indexSession(store: Store, key: SessionKey, indexed: number): Promise<void> {
  for await (const page of logPages(store, key, { after: indexed })) {
    const entries = page.map((stored) => decodeStored(key, stored));
    const documents = entries.map((entry) => ({
      seq: entry.seq,
      terms: indexTerms(messagesIn(entry).map(searchableText).join("\n")),
    }));
    await store.search.add(
      key,
      { from: entries[0]!.seq - 1, to: entries.at(-1)!.seq },
      documents.filter(({ terms }) => terms.length),
    );
  }
}

function bestHitIn(entry: Entry, sessionId: string, terms: string[]): SearchHit[] {
  const scored = messagesIn(entry).map((message) => {
    const text = searchableText(message);
    const normalized = text.normalize("NFKC").toLowerCase();
    return { message, text, score: terms.filter((term) => normalized.includes(term)).length };
  });
  const best = scored.sort((a, b) => b.score - a.score)[0];
  if (!best) return [];
  const { role, name } = best.message;
  return [
    {
      sessionId,
      seq: entry.seq,
      at: entry.at,
      role,
      ...(name && { name }),
      text: excerpt(best.text, terms, EXCERPT_CHARS),
    },
  ];
}

/** Updates the user's index before it searches. Turns do no indexing, so that they stay fast. */
export async function searchSessions(
  store: Store,
  agent: string,
  userId: string,
  query: string,
  limit: number,
): Promise<SearchHit[]> {
  const terms = queryTerms(head(query, 1000)).slice(0, MAX_TERMS);
  if (!terms.length) return [];
  for (const { key, indexed } of await store.search.behind(agent, userId)) {
    if (!isDraft(key)) await indexSession(store, key, indexed);
  }
  const hits: SearchHit[] = [];
  for (const { key, seq } of await store.search.find(agent, userId, terms, limit)) {
    await yieldToOthers(store, key);
    await readLog(store, key, { after: seq - 1, to: seq }, (entry) =>
      hits.push(...bestHitIn(entry, key.sessionId, terms)),
    );
  }
  return hits.sort((a, b) => b.at - a.at);
}

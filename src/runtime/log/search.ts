import type { Searcher, SessionPassage } from "../../core/indexes.ts";
import { type PassageStore, SESSIONS_COLLECTION, type UnindexedSession } from "../../core/passage-store.ts";
import type { Store } from "../../core/store.ts";
import { queryWords } from "../../lib/search/words.ts";
import { excerpt } from "../../lib/text-search.ts";
import type { Runtime } from "../runtime.ts";
import { documentTerm, readPassage, toStoredPassage } from "../search/passages.ts";
import { rankPassages } from "../search/rank-passages.ts";
import { ownerOf } from "../search/search-state.ts";
import { isDraft } from "./drafts.ts";
import { logPages } from "./pages.ts";
import { decodeStored } from "./read.ts";
import { createRewoundPassages } from "./rewound-passages.ts";
import { searchEntries } from "./search-entries.ts";
import { passagesIn, toSessionPassage } from "./session-passages.ts";

// Sessions are indexed when they are searched, and by `maintain()`. Turns do no indexing, so that they stay fast.

const EXCERPT_CHARS = 300;

/** `false` if another search has indexed some of it meanwhile, or the session is gone. */
async function indexSession(store: Store, passages: PassageStore, session: UnindexedSession): Promise<boolean> {
  const { key } = session;
  const marks = [documentTerm(key.sessionId)];
  let { indexed } = session;
  for await (const page of logPages(store, key, { after: indexed })) {
    const added = page.flatMap((stored) => passagesIn(decodeStored(key, stored)));
    const stored = added.map((passage) => toStoredPassage(passage, marks));
    const to = page.at(-1)!.seq;
    if (!(await passages.append({ ...session, indexed }, to, stored))) return false;
    indexed = to;
  }
  return true;
}

/** Brings the index of one user's sessions up to date, or of every user's. */
export async function indexSessions({ store, name, services }: Runtime, userId?: string): Promise<void> {
  for (let isDone = false; store.passages && !isDone; ) {
    isDone = true;
    for (const session of await store.passages.behind(name, userId)) {
      if (isDraft(session.key)) continue;
      try {
        if (!(await indexSession(store, store.passages, session))) isDone = false;
      } catch (err) {
        if (userId !== undefined) throw err;
        // One damaged log must not keep the other users' sessions out of the index.
        services.logger.warn({ err, sessionId: session.key.sessionId }, "A session could not be indexed");
      }
    }
  }
}

async function openCollection(runtime: Runtime, userId: string) {
  await indexSessions(runtime, userId);
  const key = { agent: runtime.name, userId, name: SESSIONS_COLLECTION };
  const collection = await runtime.search.store.find(key);
  return collection && { collection, owner: ownerOf(key) };
}

function withExcerpts(passages: SessionPassage[], query: string): SessionPassage[] {
  const terms = queryWords(query).flatMap(({ text, stem }) => [text, stem]);
  return passages.map((passage) => ({ ...passage, text: excerpt(passage.text, terms, EXCERPT_CHARS) }));
}

/** A long message has several passages, and is one hit. */
const messageKey = ({ seq, index, sessionId }: SessionPassage) => `${seq} ${index} ${sessionId}`;

/** The user's newest messages that have every word of the query. */
export async function newestMatches(
  runtime: Runtime,
  query: string,
  { userId, limit }: { userId: string; limit: number },
): Promise<SessionPassage[]> {
  const { store } = runtime;
  const stems = queryWords(query).flatMap(({ stem, kind }) => (kind === "part" ? [] : [stem]));
  if (!stems.length) return [];
  let found: SessionPassage[] = [];
  if (store.passages) {
    const id = (await openCollection(runtime, userId))?.collection.id ?? 0;
    const [ids] = await store.passages.match(id, [{ all: stems }], Math.max(4 * limit, 200));
    const passages = (await store.passages.get(id, ids!, 0)).sort((a, b) => b.id - a.id);
    const hits = passages.map(({ document, data }) => toSessionPassage(document, readPassage(data)));
    found = [...new Map(hits.map((hit) => [messageKey(hit), hit])).values()];
  } else {
    found = await searchEntries(store, { agent: runtime.name, userId }, query, { limit, anyWord: false });
  }
  const rewound = createRewoundPassages(store, { agent: runtime.name, userId });
  const kept: SessionPassage[] = [];
  for (const hit of found.sort((a, b) => b.at - a.at)) {
    if (kept.length < limit && !(await rewound.learn([hit]))) kept.push(hit);
  }
  return withExcerpts(kept, query);
}

export interface SessionSearch {
  caller: Searcher;
  limit: number;
  /** The most hits from one session. */
  perSession?: number;
  /** Only this session. */
  within?: string;
  /** Also gives the messages that match only through a neighbour. */
  withNeighbours?: boolean;
  skip?(passage: SessionPassage): boolean;
}

/** The passages of the caller's sessions that match best. */
export async function rankSessions(runtime: Runtime, query: string, options: SessionSearch): Promise<SessionPassage[]> {
  const { caller, limit, perSession = Infinity, within, withNeighbours, skip } = options;
  const userId = caller.userId ?? "";
  const hits: SessionPassage[] = [];
  const hitsBySession = new Map<string, number>();
  const isFull = (sessionId: string) => (hitsBySession.get(sessionId) ?? 0) >= perSession;
  const rewound = createRewoundPassages(runtime.store, { agent: runtime.name, userId });
  const isLeftOut = (passage: SessionPassage) =>
    rewound.has(passage) ||
    isFull(passage.sessionId) ||
    (within !== undefined && passage.sessionId !== within) ||
    Boolean(skip?.(passage));
  const seen = new Set<string>();
  function take(passages: SessionPassage[]): void {
    for (const passage of passages) {
      if (hits.length === limit || seen.has(messageKey(passage)) || isLeftOut(passage)) continue;
      seen.add(messageKey(passage));
      hits.push(passage);
      hitsBySession.set(passage.sessionId, (hitsBySession.get(passage.sessionId) ?? 0) + 1);
    }
  }

  if (!runtime.store.passages) {
    const found = await searchEntries(runtime.store, { agent: runtime.name, userId }, query, { limit, anyWord: true });
    await rewound.learn(found);
    take(found);
    return withExcerpts(hits, query);
  }
  const source = await openCollection(runtime, userId);
  if (!source) return [];
  const vector = await runtime.search.embedding.ofQuery(query, caller);
  // A long session may fill a whole round, so the search is made again without the sessions that have their share.
  for (let full: string[] = []; hits.length < limit; ) {
    const ranked = await rankPassages(runtime.search, [source], {
      query,
      vector: full.length ? undefined : vector,
      limit,
      neighbours: true,
      filter: { all: within === undefined ? [] : [documentTerm(within)], none: full.map(documentTerm) },
      skip: (passage) => isLeftOut(toSessionPassage(passage.document, passage)),
    });
    const wanted = ranked.filter(({ matches }) => matches || withNeighbours);
    const found = wanted.map((passage) => toSessionPassage(passage.document, passage));
    const unchecked = found.filter((passage) => !rewound.has(passage));
    // The same round again skips them, and gives others in their place.
    if (await rewound.learn(unchecked)) continue;
    take(found);
    const fullNow = [...hitsBySession.keys()].filter(isFull);
    if (fullNow.length === full.length) break;
    full = fullNow;
  }
  return withExcerpts(hits, query);
}

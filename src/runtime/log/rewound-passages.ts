import type { SessionPassage } from "../../core/indexes.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import type { Rewind } from "../../session/control.ts";
import { isRewound } from "../../session/rewinds.ts";
import { logPages } from "./pages.ts";
import { decodeStored, loadControl } from "./read.ts";

/** An index only grows, so it holds rewound messages too. This tells one search which they are. */
export interface RewoundPassages {
  /** `false` for a session that `learn` has not seen. */
  has(passage: SessionPassage): boolean;
  /** Reads the rewinds of these passages' sessions. Returns whether any of the passages is rewound. */
  learn(passages: SessionPassage[]): Promise<boolean>;
}

const WHOLE_SESSION: Rewind[] = [{ from: 0, to: Infinity }];

export function createRewoundPassages(store: Store, owner: Omit<SessionKey, "sessionId">): RewoundPassages {
  const bySession = new Map<string, Rewind[] | undefined>();
  const has = ({ sessionId, seq }: SessionPassage) => isRewound(bySession.get(sessionId), seq);

  /** Whether the turn that started this child has been rewound. */
  async function isChildRewound(key: SessionKey, parentId: string): Promise<boolean> {
    const rewinds = await rewindsOf(parentId);
    if (rewinds === WHOLE_SESSION) return true;
    const taskIds = rewinds?.flatMap((rewind) => rewind.taskIds ?? []);
    if (!taskIds?.length) return false;
    for await (const page of logPages(store, key, {})) {
      // What a child inherits comes before its first turn.
      const first = page.find((stored) => decodeStored(key, stored).turnId);
      if (first) return taskIds.includes(decodeStored(key, first).turnId);
    }
    return false;
  }

  async function rewindsOf(sessionId: string): Promise<Rewind[] | undefined> {
    if (bySession.has(sessionId)) return bySession.get(sessionId);
    const key = { ...owner, sessionId };
    const { rewinds, heritage } = await loadControl(store, key);
    // Set first, so that an imported log which names itself as its parent cannot loop.
    bySession.set(sessionId, rewinds);
    if (heritage && (await isChildRewound(key, heritage.lineage.sessionId))) bySession.set(sessionId, WHOLE_SESSION);
    return bySession.get(sessionId);
  }

  return {
    has,
    async learn(passages) {
      for (const { sessionId } of passages) await rewindsOf(sessionId);
      return passages.some(has);
    },
  };
}

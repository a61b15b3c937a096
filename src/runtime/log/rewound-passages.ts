import type { SessionPassage } from "../../core/indexes.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import type { Rewind } from "../../session/control.ts";
import { isRewound } from "../../session/rewinds.ts";
import { loadControl } from "./read.ts";

/** An index only grows, so it holds rewound messages too. This tells one search which they are. */
export interface RewoundPassages {
  /** `false` for a session that `learn` has not seen. */
  has(passage: SessionPassage): boolean;
  /** Reads the rewinds of these passages' sessions. Returns whether any of the passages is rewound. */
  learn(passages: SessionPassage[]): Promise<boolean>;
}

export function createRewoundPassages(store: Store, owner: Omit<SessionKey, "sessionId">): RewoundPassages {
  const bySession = new Map<string, Rewind[] | undefined>();
  const has = ({ sessionId, seq }: SessionPassage) => isRewound(bySession.get(sessionId), seq);
  return {
    has,
    async learn(passages) {
      for (const { sessionId } of passages) {
        if (bySession.has(sessionId)) continue;
        bySession.set(sessionId, (await loadControl(store, { ...owner, sessionId })).rewinds);
      }
      return passages.some(has);
    },
  };
}

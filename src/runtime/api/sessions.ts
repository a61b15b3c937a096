import type { SessionInfo, SessionQuery, Sessions } from "../../core/agent.ts";
import { BelayError } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import type { SessionFilter } from "../../core/store.ts";
import { expecting, fields, flag, id, text, whole } from "../../lib/check.ts";
import { searchSessions } from "../log/search.ts";
import type { Door } from "./enqueue.ts";
import { openSession } from "./session.ts";
import { accept, checkIds } from "./validate.ts";

const isCursor = (value: unknown) =>
  typeof value === "string" || Number.isFinite(value) || (isRecord(value) && Number.isFinite(value.updatedAt));
const checkQuery = fields({
  userId: id,
  limit: whole(1, 1000),
  before: expecting("a session, its id, or a time", isCursor),
  waiting: flag,
});
const checkSearch = fields({ userId: id, limit: whole(1, 1000) });

async function cursorOf({ node }: Door, { userId = "", before }: SessionQuery): Promise<SessionFilter["before"]> {
  if (before === undefined) return undefined;
  if (typeof before === "number") return { updatedAt: before };
  if (typeof before !== "string") return { updatedAt: before.updatedAt, sessionId: before.sessionId };
  const last = await node.store.get({ agent: node.name, userId, sessionId: before });
  if (!last)
    throw new BelayError("not_found", `before names a session that does not exist: ${JSON.stringify(before)}.`);
  return { updatedAt: last.updatedAt, sessionId: before };
}

/** What programs and plugins alike can ask about an agent's sessions. */
export function directoryOf(door: Door): Sessions {
  const { node } = door;
  const { name, store } = node;
  return {
    name,
    session: (ids = {}) => openSession(door, ids),
    subscribe: node.hub.subscribe,
    workspace(caller = {}) {
      accept(checkIds, caller);
      return node.services.workspace(caller);
    },
    async sessions(query = {}) {
      node.closed.throwIfAborted();
      accept(checkQuery, query);
      const { userId = "", limit = 50, waiting } = query;
      const records = await store.list({
        agent: name,
        userId,
        parent: null,
        waiting,
        before: await cursorOf(door, query),
        limit,
      });
      return records.map(({ key, title, state, pending, createdAt, updatedAt }): SessionInfo => {
        return { sessionId: key.sessionId, title, state, pending, createdAt, updatedAt };
      });
    },
    async search(query, options = {}) {
      node.closed.throwIfAborted();
      accept(text, query, "query");
      accept(checkSearch, options);
      return searchSessions(store, name, options.userId ?? "", query, options.limit ?? 20);
    },
  };
}

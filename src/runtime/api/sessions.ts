import type { SessionInfo, SessionQuery, Sessions } from "../../core/agent.ts";
import { BelayError } from "../../core/errors.ts";
import { isRecord } from "../../core/json.ts";
import type { SessionFilter, SessionRecord } from "../../core/store.ts";
import { expecting, fields, flag, id, oneOf, text, whole } from "../../lib/check.ts";
import type { AgentScope } from "./scope.ts";
import { openSession } from "./session.ts";
import { assertValid, checkIds } from "./validate.ts";

const isCursor = (value: unknown) =>
  typeof value === "string" || Number.isFinite(value) || (isRecord(value) && Number.isFinite(value.updatedAt));
const checkQuery = fields({
  userId: id,
  limit: whole(1, 1000),
  before: expecting("a session, its id, or a time", isCursor),
  waiting: flag,
});
const checkSearch = fields({
  userId: id,
  limit: whole(1, 1000),
  order: oneOf("newest", "relevance"),
  perSession: whole(1, 1000),
});

async function cursorOf(
  { runtime }: AgentScope,
  { userId = "", before }: SessionQuery,
): Promise<SessionFilter["before"]> {
  if (before === undefined) return undefined;
  if (typeof before === "number") return { updatedAt: before };
  if (typeof before !== "string") return { updatedAt: before.updatedAt, sessionId: before.sessionId };
  const last = await runtime.store.get({ agent: runtime.name, userId, sessionId: before });
  if (!last)
    throw new BelayError("not_found", `before names a session that does not exist: ${JSON.stringify(before)}.`);
  return { updatedAt: last.updatedAt, sessionId: before };
}

export function sessionInfoOf(record: SessionRecord): SessionInfo {
  const { key, title, state, pending, failed, handedOff, createdAt, updatedAt } = record;
  const marks = { ...(failed && { failed }), ...(handedOff && { handedOff }) };
  return { sessionId: key.sessionId, title, state, pending, ...marks, createdAt, updatedAt };
}

/** The methods for finding and opening sessions, which both an agent and a plugin's host have. */
export function createSessionsApi(scope: AgentScope): Sessions {
  const { runtime } = scope;
  const { name, store } = runtime;
  return {
    name,
    session: (ids = {}) => openSession(scope, ids),
    subscribe: runtime.bus.subscribe,
    workspace(caller = {}) {
      assertValid(checkIds, caller);
      return runtime.services.workspace(caller);
    },
    async sessions(query = {}) {
      runtime.closed.throwIfAborted();
      assertValid(checkQuery, query);
      const { userId = "", limit = 50, waiting } = query;
      const records = await store.list({
        agent: name,
        userId,
        parent: null,
        waiting,
        before: await cursorOf(scope, query),
        limit,
      });
      return records.map(sessionInfoOf);
    },
    async search(query, options = {}) {
      runtime.closed.throwIfAborted();
      assertValid(text, query, "query");
      assertValid(checkSearch, options);
      const { userId, limit = 20, order, perSession } = options;
      if (perSession && order !== "relevance")
        throw new BelayError("invalid_input", 'perSession needs order: "relevance".');
      const { newestMatches, rankSessions } = await import("../log/search.ts");
      const passages =
        order === "relevance"
          ? await rankSessions(runtime, query, { caller: { userId }, limit, perSession })
          : await newestMatches(runtime, query, { userId: userId ?? "", limit });
      return passages.map(({ index: _index, turnId: _turnId, tool: _tool, ...hit }) => hit);
    },
  };
}

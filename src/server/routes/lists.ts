import { z } from "zod";
import type { BelayAgent, SearchHit, SessionInfo, SessionQuery } from "../../core/agent.ts";
import type { PendingRequest, SessionPage } from "../../core/api.ts";
import * as schemas from "../schemas.ts";
import { type Route, route } from "./route.ts";

const PAGE = 1000;
const MATCHES_PER_SESSION = 3;

interface SearchQuery {
  userId: string | undefined;
  limit: number;
  order: "newest" | "relevance" | undefined;
}

async function* everySession(agent: BelayAgent, query: SessionQuery): AsyncIterable<SessionInfo> {
  let before: SessionInfo | undefined;
  do {
    const page = await agent.sessions({ ...query, limit: PAGE, before });
    yield* page;
    before = page[PAGE - 1];
  } while (before);
}

async function search(agent: BelayAgent, words: string, { userId, limit, order }: SearchQuery) {
  const isRanked = order === "relevance";
  // More than `limit` sessions are asked for, because children's sessions are searched and not listed.
  const hits = await agent.search(words, {
    userId,
    limit: Math.min(PAGE, limit * (MATCHES_PER_SESSION + 1)),
    ...(isRanked && { order, perSession: MATCHES_PER_SESSION }),
  });
  const bySession = new Map<string, SearchHit[]>();
  for (const hit of hits) bySession.set(hit.sessionId, [...(bySession.get(hit.sessionId) ?? []), hit]);
  if (!hits.length) return [];
  const listed = new Map<string, SessionInfo>();
  for await (const session of everySession(agent, { userId })) {
    if (bySession.has(session.sessionId)) listed.set(session.sessionId, session);
    if (listed.size === bySession.size) break;
  }
  const ids = isRanked ? [...bySession.keys()].filter((id) => listed.has(id)) : [...listed.keys()];
  return ids.slice(0, limit).map((id) => ({ ...listed.get(id)!, matches: bySession.get(id)! }));
}

/** Parses `before`: a page's `next`, or a time in milliseconds. Other text is passed on to `agent.sessions()`. */
function readCursor(before: string | undefined): SessionQuery["before"] {
  const [, time, sessionId] = before?.match(/^(\d{1,15})(?:~(.+))?$/s) ?? [];
  if (!time) return before;
  return sessionId ? { updatedAt: Number(time), sessionId } : Number(time);
}

const list = route({
  name: "listSessions",
  summary: "The caller's sessions, newest first; with q, those whose messages match it.",
  method: "GET",
  path: "/sessions",
  query: z.object({
    q: z.string().max(1000).optional(),
    order: z
      .enum(["newest", "relevance"])
      .optional()
      .describe(
        "With q. `newest` (default): sessions with a message that has every word. `relevance`: the best first.",
      ),
    limit: schemas.count(1, PAGE).optional().describe("Default 50."),
    before: z.string().max(1000).optional().describe("The `next` of the page before, or a time in milliseconds."),
    waiting: schemas.toggle.optional().describe("Only sessions that wait for an answer."),
  }),
  responses: { 200: schemas.sessionPage },
  async handle({ agent, ids: { userId }, query: { q, order, limit = 50, before, waiting } }): Promise<SessionPage> {
    if (q?.trim()) return { sessions: await search(agent, q, { userId, limit, order }) };
    const sessions = await agent.sessions({ userId, limit, before: readCursor(before), waiting });
    const last = sessions[limit - 1];
    return { sessions, next: last && `${last.updatedAt}~${last.sessionId}` };
  },
});

const pending = route({
  name: "listPending",
  summary: "All that waits for the caller's answer, from the newest 1,000 sessions that wait.",
  method: "GET",
  path: "/pending",
  responses: { 200: schemas.pending },
  async handle({ agent, ids: { userId } }) {
    const requests: PendingRequest[] = [];
    for (const { sessionId, title } of await agent.sessions({ userId, waiting: true, limit: PAGE })) {
      for (const request of await agent.session({ userId, sessionId }).pending()) {
        requests.push({ ...request, sessionId, title });
      }
    }
    return { pending: requests };
  },
});

export const listRoutes: Route[] = [list, pending];

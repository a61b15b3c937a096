import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Admin } from "../../core/admin.ts";
import type { AuditAction } from "../../core/audit.ts";
import { USAGE_KEYS, type UsageKey } from "../../core/spend.ts";
import * as schemas from "../schemas.ts";
import { type AdminContext, adminRoute } from "./admin-route.ts";
import type { Route } from "./route.ts";

const DEFAULT_LIMIT = 50;

/** A page that refreshes a list would fill the audit, so one operator's looks at one list count once in this time. */
const SAME_LOOK_MS = 600_000;
const recentLooks = new WeakMap<Admin, LRUCache<string, true>>();

async function auditList({ admin, audit, ids, auth: { tenant } }: AdminContext, action: AuditAction, userId = "") {
  const recent = recentLooks.get(admin) ?? new LRUCache<string, true>({ max: 1000, ttl: SAME_LOOK_MS });
  recentLooks.set(admin, recent);
  const look = JSON.stringify([ids.userId, tenant, action, userId]);
  if (recent.has(look)) return;
  await audit(action, { userId, tenant });
  recent.set(look, true);
}

// A cursor is a time, and then the ids that order the rows of that time. An id may hold any character, so it is in hex.
const cursorText = (time: number, ...ids: string[]) =>
  [time, ...ids.map((id) => Buffer.from(id, "utf16le").toString("hex"))].join("~");

function readCursor(text: string): [number, ...string[]] {
  const [time, ...ids] = text.split("~");
  return [Number(time), ...ids.map((id) => Buffer.from(id, "hex").toString("utf16le"))];
}

const paging = {
  limit: schemas.count(1, 1000).optional().describe(`Default ${DEFAULT_LIMIT}.`),
  before: z
    .string()
    .regex(/^\d{1,15}(~[0-9a-f]*){0,2}$/, "must be the next of the page before, or a time in milliseconds")
    .optional()
    .describe("The `next` of the page before, or a time in milliseconds."),
};
const optionalText = z.string().optional();

const sessions = adminRoute({
  name: "adminListSessions",
  summary: "The sessions of every user in the operator's tenant, newest first.",
  method: "GET",
  path: "/sessions",
  query: z.object({
    userId: schemas.id.optional(),
    failed: schemas.toggle.optional().describe("Only sessions whose last turn failed."),
    waiting: schemas.toggle.optional().describe("Only sessions that wait for an answer, or are handed off."),
    running: schemas.toggle.optional().describe("Only sessions whose turn is running."),
    ...paging,
  }),
  responses: {
    200: z.object({
      sessions: z.array(schemas.sessionInfo.extend({ userId: optionalText, tenant: optionalText })),
      next: optionalText,
    }),
  },
  async handle(call) {
    const { limit = DEFAULT_LIMIT, before: cursor, ...filter } = call.query;
    await auditList(call, "list_sessions", filter.userId);
    const [updatedAt, sessionId, userId] = cursor ? readCursor(cursor) : [];
    const before = updatedAt === undefined ? undefined : { updatedAt, sessionId, userId };
    const sessions = await call.admin.sessions({ ...filter, tenant: call.auth.tenant, before, limit });
    const last = sessions[limit - 1];
    return { sessions, next: last && cursorText(last.updatedAt, last.sessionId, last.userId ?? "") };
  },
});

const timeOf = (text: string | undefined) => (text && /^\d+$/.test(text) ? Number(text) : text || undefined);

const usage = adminRoute({
  name: "adminUsage",
  summary: "The model calls of the operator's tenant, added up.",
  method: "GET",
  path: "/usage",
  query: z.object({
    by: optionalText.describe(`What to group by, with commas: ${USAGE_KEYS.join(", ")}.`),
    from: optionalText.describe("ISO text, or milliseconds since 1970."),
    to: optionalText.describe("As `from`, and exclusive."),
    userId: schemas.id.optional(),
  }),
  responses: {
    200: z.object({
      usage: z.array(
        schemas.usage.extend({
          calls: z.int(),
          userId: optionalText,
          tenant: optionalText,
          day: optionalText,
          model: optionalText,
        }),
      ),
    }),
  },
  async handle(call) {
    const { agent, auth, query } = call;
    await auditList(call, "view_usage", query.userId);
    // `agent.usage()` checks the keys and the times.
    const by = (query.by?.match(/[^,\s]+/g) ?? []) as UsageKey[];
    const range = { from: timeOf(query.from), to: timeOf(query.to) };
    return { usage: await agent.usage({ ...range, by, userId: query.userId, tenant: auth.tenant }) };
  },
});

const audit = adminRoute({
  name: "adminAudit",
  summary: "Each answer to an approval, and each look or act of an operator, newest first.",
  method: "GET",
  path: "/audit",
  query: z.object(paging),
  responses: {
    200: z.object({
      audit: z.array(
        z.object({
          id: z.string(),
          at: z.number(),
          actor: z.string(),
          action: z.string(),
          userId: z.string(),
          sessionId: optionalText,
          tenant: optionalText,
          requestId: optionalText,
          tool: optionalText,
        }),
      ),
      next: optionalText,
    }),
  },
  async handle({ admin, auth: { tenant }, query: { limit = DEFAULT_LIMIT, before } }) {
    const [at, id] = before ? readCursor(before) : [];
    const audit = await admin.audit({ tenant, before: at === undefined ? undefined : { at, id }, limit });
    const last = audit[limit - 1];
    return { audit, next: last && cursorText(last.at, last.id) };
  },
});

const undelivered = adminRoute({
  name: "adminUndelivered",
  summary: "The notices that the outbox gave up on, newest first.",
  method: "GET",
  path: "/undelivered",
  query: z.object(paging),
  responses: {
    200: z.object({
      undelivered: z.array(
        z.object({
          id: z.string(),
          destination: z.string(),
          at: z.number(),
          userId: optionalText,
          tenant: optionalText,
          sessionId: z.string(),
          body: z.unknown(),
          attempts: z.int(),
          error: z.string(),
          gaveUpAt: z.number(),
        }),
      ),
      next: optionalText,
    }),
  },
  async handle(call) {
    const { limit = DEFAULT_LIMIT, before: cursor } = call.query;
    await auditList(call, "view_undelivered");
    const [before] = cursor ? readCursor(cursor) : [];
    const undelivered = await call.agent.undelivered({ tenant: call.auth.tenant, before, limit });
    const last = undelivered[limit - 1];
    return { undelivered, next: last && cursorText(Math.floor(last.at)) };
  },
});

const feedback = adminRoute({
  name: "adminFeedback",
  summary: "The ratings that the users of the operator's tenant gave, newest first.",
  method: "GET",
  path: "/feedback",
  query: z.object({ userId: schemas.id.optional(), score: z.enum(["1", "-1"]).optional(), ...paging }),
  responses: {
    200: z.object({
      feedback: z.array(
        schemas.feedback.extend({
          userId: optionalText,
          tenant: optionalText,
          sessionId: z.string(),
          turnId: z.string(),
          at: z.number(),
        }),
      ),
      next: optionalText,
    }),
  },
  async handle(call) {
    const { limit = DEFAULT_LIMIT, before: cursor, userId } = call.query;
    await auditList(call, "view_feedback", userId);
    const [at, turnId] = cursor ? readCursor(cursor) : [];
    const before = at === undefined ? undefined : { at, turnId };
    const score = call.query.score && (Number(call.query.score) as 1 | -1);
    const feedback = await call.admin.feedback({ tenant: call.auth.tenant, userId, score, before, limit });
    const last = feedback[limit - 1];
    return { feedback, next: last && cursorText(last.at, last.turnId) };
  },
});

export const adminListRoutes: Route[] = [sessions, usage, audit, undelivered, feedback];

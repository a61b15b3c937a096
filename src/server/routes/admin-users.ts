import { z } from "zod";
import type { AuditAction } from "../../core/audit.ts";
import { reachesTenant } from "../../core/auth.ts";
import { HttpError } from "../../http/errors.ts";
import { isBlank } from "../../lib/text.ts";
import * as schemas from "../schemas.ts";
import { adminRoute } from "./admin-route.ts";
import { OK, type Route, route } from "./route.ts";
import { snapshot, status } from "./sessions.ts";
import { events, interrupt } from "./turns.ts";

/** Lets an operator call a route of one session, as that session's user. */
function onAnySession(inner: Route, name: string, actionOf: (body: Record<string, unknown>) => AuditAction): Route {
  return adminRoute({
    ...inner,
    name,
    path: `/users/{userId}${inner.path}`,
    async handle(call) {
      const ids = { userId: call.params.userId!, sessionId: call.params.sessionId! };
      const session = await call.admin.findSession(ids.userId, ids.sessionId);
      // Another tenant's session must look the same as one that does not exist.
      if (!session || !reachesTenant(call.auth, session.tenant)) {
        throw new HttpError("not_found", "There is no such session. GET …/admin/sessions lists them.");
      }
      await call.audit(actionOf(call.body), { ...ids, tenant: session.tenant });
      return inner.handle({ ...call, ids });
    },
  });
}

const handoff = route({
  name: "setHandoff",
  summary: "Give the conversation to a person, or back to the agent.",
  method: "POST",
  path: "/sessions/{sessionId}/handoff",
  body: z.strictObject({ on: z.boolean() }),
  responses: { 200: schemas.done },
  async handle({ agent, ids, body }) {
    await agent.session(ids).setHandoff(body.on);
    return OK;
  },
});

const say = route({
  name: "say",
  summary: "Add an answer, which reaches the user as the agent's would.",
  method: "POST",
  path: "/sessions/{sessionId}/say",
  body: z.strictObject({ text: z.string().refine((text) => !isBlank(text), "must not be blank") }),
  responses: { 200: schemas.done },
  async handle({ agent, ids, body }) {
    await agent.session(ids).say(body.text);
    return OK;
  },
});

const erase = adminRoute({
  name: "adminEraseUser",
  summary: "Delete a user's sessions, files, memory and notices. The audit and the tenant's totals stay.",
  method: "DELETE",
  path: "/users/{userId}",
  responses: { 200: schemas.done },
  async handle({ agent, admin, audit, auth: { tenant }, params }) {
    const userId = params.userId!;
    const tenants = await admin.tenantsOf(userId);
    if (tenant !== undefined && !tenants.includes(tenant)) throw new HttpError("not_found", "There is no such user.");
    if (tenant !== undefined && tenants.length > 1) {
      throw new HttpError("forbidden", "This user also has data in another tenant. Ask an operator who has no tenant.");
    }
    await audit("erase_user", { userId, tenant: tenants[0] });
    await agent.eraseUser(userId);
    return OK;
  },
});

export const adminUserRoutes: Route[] = [
  onAnySession(
    { ...snapshot, summary: "A snapshot, and the seq to follow its events from." },
    "adminGetSession",
    () => "view_session",
  ),
  onAnySession(status, "adminGetStatus", () => "view_status"),
  onAnySession(events, "adminEvents", () => "view_events"),
  onAnySession(interrupt, "adminInterrupt", () => "interrupt"),
  onAnySession(handoff, "adminSetHandoff", ({ on }) => (on ? "take_over" : "hand_back")),
  onAnySession(say, "adminSay", () => "say"),
  erase,
];

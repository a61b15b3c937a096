import type { z } from "zod";
import { type Admin, adminOf, OPERATOR } from "../../core/admin.ts";
import type { AuditAction, AuditEntry } from "../../core/audit.ts";
import { BelayError } from "../../core/errors.ts";
import { type Route, type RouteContext, route } from "./route.ts";

export interface AdminContext<Query = unknown, Body = unknown> extends RouteContext<Query, Body> {
  admin: Admin;
  /** Await it before the look or the act, so that nothing happens which the audit lacks. */
  audit(action: AuditAction, target: Pick<AuditEntry, "userId" | "sessionId" | "tenant">): Promise<void>;
}

type AdminRoute<Query extends z.ZodObject, Body extends z.ZodObject> = Omit<Route<Query, Body>, "handle"> & {
  handle(call: AdminContext<z.output<Query>, z.output<Body>>): Promise<object>;
};

/** A route under `/admin`, which only an operator may call. Its handler must keep to `auth.tenant`. */
export function adminRoute<Query extends z.ZodObject, Body extends z.ZodObject>(
  definition: AdminRoute<Query, Body>,
): Route {
  return route<Query, Body>({
    ...definition,
    path: `/admin${definition.path}`,
    role: OPERATOR,
    async handle(call) {
      const admin = adminOf(call.agent);
      if (!admin) {
        throw new BelayError(
          "invalid_config",
          'The admin routes need a store that keeps an audit. Give your Store an "audit" member, or use a built-in store.',
        );
      }
      const actor = call.ids.userId ?? "";
      const audit: AdminContext["audit"] = (action, target) => admin.addToAudit({ actor, action, ...target });
      return definition.handle({ ...call, admin, audit });
    },
  });
}

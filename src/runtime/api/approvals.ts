import { holdsRole, type RoleHolder } from "../../core/auth.ts";
import type { PendingApproval } from "../../core/permissions.ts";
import type { SessionKey } from "../../core/store.ts";
import { anything, fields } from "../../lib/check.ts";
import { roleFields } from "../../lib/check-auth.ts";
import { hasExpired } from "../../session/approvals.ts";
import { listSessions } from "../log/pages.ts";
import { loadView, unansweredRequests } from "../log/views.ts";
import type { Runtime } from "../runtime.ts";
import { assertValid } from "./validate.ts";

const PAGE = 200;
// A whole `ctx.auth` or an actor may be passed. Other fields are refused: a misspelt `tenant` would list every tenant's.
const checkHolder = fields({ ...roleFields, userId: anything, claims: anything }, { required: ["roles"] });

/** The requests of one session whose `by` the holder meets. */
async function approvalsIn(runtime: Runtime, key: SessionKey, holder: RoleHolder): Promise<PendingApproval[]> {
  const view = await loadView(runtime.store, key);
  // A child's requests are pending in its root too.
  if (view.control.heritage) return [];
  const now = runtime.services.world.now();
  return unansweredRequests(view)
    .filter((request) => request.by && holdsRole(holder, request.by, view.control.tenant) && !hasExpired(request, now))
    .map((request) => ({ userId: key.userId || undefined, sessionId: key.sessionId, request }));
}

/** `agent.approvals()`. It reads only the sessions that wait for a role. */
export async function listApprovals(
  runtime: Runtime,
  holder: RoleHolder,
  only?: SessionKey,
): Promise<PendingApproval[]> {
  assertValid(checkHolder, holder);
  if (only) return approvalsIn(runtime, only, holder);
  const approvals: PendingApproval[] = [];
  if (!holder.roles?.length) return approvals;
  // A store that ignores `awaitsRole` or `tenant` is only slower, because each session's log is checked.
  const filter = { agent: runtime.name, parent: null, waiting: true, awaitsRole: true, tenant: holder.tenant };
  for await (const { key } of listSessions(runtime.store, { ...filter, limit: PAGE })) {
    approvals.push(...(await approvalsIn(runtime, key, holder)));
  }
  return approvals;
}

import { type Actor, holdsRole } from "../core/auth.ts";
import type { Answer, InputRequest } from "../core/permissions.ts";
import { applyAnswer } from "./apply-inbox.ts";
import type { Change } from "./change.ts";
import { type Control, pendingRequests } from "./control.ts";
import { answerId } from "./inbox.ts";

/** Whether `actor` may approve a request whose `by` is `roles`, in a session of this user and tenant. */
export function mayApprove(
  actor: Actor | undefined,
  roles: readonly string[],
  session: { userId: string | undefined; tenant: string | undefined },
): boolean {
  return actor !== undefined && actor.userId !== session.userId && holdsRole(actor, roles, session.tenant);
}

export const hasExpired = ({ expiresAt = Infinity }: InputRequest, now: number): boolean => expiresAt <= now;

/**
 * A child's requests expire in the root session, where they are also answered. So an answer that comes at the last
 * moment cannot be taken in one session and be too late in the other.
 */
function requestsThatExpireHere(control: Control): InputRequest[] {
  return control.heritage ? [] : pendingRequests(control).filter(({ expiresAt }) => expiresAt !== undefined);
}

/** When the next request expires; `Infinity` if none does. */
export function nextExpiry(control: Control): number {
  return Math.min(...requestsThatExpireHere(control).map(({ expiresAt }) => expiresAt!));
}

/** Denies each request that has expired. Its answer's id is used up, so the store refuses a late answer. */
export function denyExpiredRequests(control: Control, now: number): Change[] {
  const denialOf = ({ kind }: InputRequest): Answer => ({
    decision: "deny",
    reason: kind === "authorization" ? "The link has lapsed." : "Nobody approved it in time.",
  });
  return requestsThatExpireHere(control)
    .filter((request) => hasExpired(request, now))
    .map((request) => ({
      ...applyAnswer(control, { requestId: request.id, answer: denialOf(request) }),
      consume: [answerId(request.id)],
    }));
}

import { type Actor, reachesTenant } from "../../core/auth.ts";
import { BelayError } from "../../core/errors.ts";
import { copyJson } from "../../core/json.ts";
import type { Answer, InputRequest } from "../../core/permissions.ts";
import type { SessionKey } from "../../core/store.ts";
import { validate } from "../../engine/schema/validate.ts";
import { hasExpired, mayApprove } from "../../session/approvals.ts";
import { speakerOf } from "../../session/channel.ts";
import { answerItem, type Item } from "../../session/inbox.ts";
import { type SessionView, unansweredRequests } from "../log/views.ts";
import { notPendingError } from "./enqueue.ts";
import type { AgentScope } from "./scope.ts";
import { acceptAnswer } from "./validate.ts";

export interface GivenAnswer {
  requestId: string;
  answer: Answer;
  /** By default the session's user. */
  by?: Actor;
}

function checkAllowed(
  request: InputRequest,
  answer: Answer,
  by: Actor | undefined,
  session: { userId: string; tenant: string | undefined },
): void {
  const isUser = by === undefined || by.userId === session.userId;
  if (!request.by) {
    if (isUser || reachesTenant(by, session.tenant)) return;
    throw new BelayError("forbidden", "The session belongs to another tenant.");
  }
  const denies = "decision" in answer && answer.decision === "deny";
  if ((isUser && denies) || mayApprove(by, request.by, session)) return;
  throw new BelayError(
    "forbidden",
    `This request waits for someone with the role ${request.by.join(" or ")} in the session's tenant. The session's user may only deny it.`,
  );
}

/**
 * Refuses wrong arguments while the request can still be answered again. The engine checks them too, and it alone knows
 * the tools that a plugin adds to a turn.
 */
async function checkChangedArgs({ definition }: AgentScope, request: InputRequest, answer: Answer): Promise<void> {
  const tool = definition.tools.find(({ name }) => name === request.tool);
  if (!tool || !("args" in answer) || !answer.args) return;
  const checked = await validate(tool.input, copyJson(answer.args));
  if (!checked.ok) throw new BelayError("invalid_input", `The args do not fit ${tool.name}: ${checked.problems}`);
}

/** The inbox item for an answer. Every caller's answer passes here, and it throws unless the answer is allowed. */
export async function acceptAnswerItem(
  scope: AgentScope,
  { userId }: SessionKey,
  view: SessionView,
  given: GivenAnswer,
): Promise<Item> {
  const request = unansweredRequests(view).find(({ id }) => id === given.requestId);
  if (!request || hasExpired(request, scope.runtime.services.world.now())) throw notPendingError(given.requestId);
  const answer = acceptAnswer(request, given.answer);
  // In a group's session, the person who asked stands for the user, and so cannot approve their own request.
  const askerId = speakerOf(view.control, request.id)?.userId ?? userId;
  const actor = given.by?.userId === userId ? undefined : given.by;
  checkAllowed(request, answer, actor, { userId: askerId, tenant: view.control.tenant });
  await checkChangedArgs(scope, request, answer);
  // Only these fields, because the session's user can read the log.
  const by = given.by && { userId: given.by.userId, roles: given.by.roles, tenant: given.by.tenant };
  return answerItem(request.id, answer, by ?? (userId ? { userId } : undefined));
}

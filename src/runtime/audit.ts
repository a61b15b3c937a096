import type { AuditAction, AuditEntry } from "../core/audit.ts";
import type { Answer } from "../core/permissions.ts";
import type { SessionKey } from "../core/store.ts";
import type { Control } from "../session/control.ts";
import type { Fact } from "../session/facts.ts";

function actionOf(answer: Answer): AuditAction {
  if (!("decision" in answer)) return "give_result";
  return answer.decision === "approve" && answer.args ? "approve_changed" : answer.decision;
}

/**
 * What the audit says of a fact, if it answers an approval or an uncertain write. It holds no arguments or reasons,
 * because the audit outlasts `eraseUser`.
 */
export function auditOfAnswer(
  fact: Fact,
  key: SessionKey,
  control: Control,
): Omit<AuditEntry, "id" | "at"> | undefined {
  if (fact.type !== "answered") return undefined;
  const { request, answer, by } = fact;
  if (request.kind !== "approval" && request.kind !== "uncertain") return undefined;
  return {
    actor: by?.userId ?? key.userId,
    action: actionOf(answer),
    userId: key.userId,
    sessionId: key.sessionId,
    tenant: control.tenant,
    requestId: request.id,
    tool: request.tool,
  };
}

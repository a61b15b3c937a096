import type { ToolContext } from "../../core/context.ts";
import { textOf } from "../../core/message.ts";
import type { InputRequest } from "../../core/permissions.ts";
import type { ApprovalPolicy, Tool, ToolResult } from "../../core/tool.ts";
import { mayApprove } from "../../session/approvals.ts";
import type { Control, OpenCall } from "../../session/control.ts";
import type { Run } from "../run.ts";

/** Who may approve a request, and for how long. */
export type ApprovalTerms = Pick<ApprovalPolicy<unknown>, "by" | "expiresMs">;

/** The tool's `approval` in its longest form; `undefined` if the tool never asks. */
export function approvalPolicy({ approval }: Tool): ApprovalPolicy<unknown> | undefined {
  if (typeof approval === "function") return { when: approval };
  return approval === true ? {} : approval || undefined;
}

/** The roles of which one must approve this call, if there are any. `args` are the validated arguments. */
export async function requiredRoles(tool: Tool, args: unknown, ctx: ToolContext): Promise<ApprovalTerms["by"]> {
  const { when, by } = approvalPolicy(tool) ?? {};
  return by && (!when || (await when(args, ctx))) ? by : undefined;
}

/** The roles that approved the call, or else the nearest workflow that it is a step of. */
export function rolesThatApproved(control: Control, call: OpenCall): string[] | undefined {
  if (call.approverRoles) return call.approverRoles;
  const workflow = control.turn?.calls.find(({ id }) => id === call.step?.parentId);
  return workflow && rolesThatApproved(control, workflow);
}

/** Whether the call has the approval that it needs. One that was given to a request without `by` may not be enough. */
export function isApproved({ userId, journal }: Run, call: OpenCall, { by }: ApprovalTerms): boolean {
  if (!call.approved) return false;
  return !by || mayApprove(call.approver, by, { userId, tenant: journal.control.tenant });
}

/** The optional fields of a request that is made now. */
export function requestDetails(
  { journal }: Run,
  { by, expiresMs }: ApprovalTerms,
): Pick<InputRequest, "by" | "expiresAt" | "from"> {
  const { heritage } = journal.control;
  return {
    ...(by && { by: [...by] }),
    ...(expiresMs !== undefined && { expiresAt: Math.round(journal.now() + expiresMs) }),
    ...(heritage && { from: { label: heritage.lineage.label, task: heritage.task ?? "" } }),
  };
}

/** Tells the model, ahead of the result, that the approver replaced its arguments, or those of a workflow's calls. */
export function withChangedArgsNote(call: OpenCall, result: ToolResult): ToolResult {
  if (!call.argsChanged && !call.workflow?.changed) return result;
  const notes = (call.workflow?.changed ?? []).map((step) => `[The approver changed a call to ${step}]`);
  if (call.argsChanged) notes.unshift(`[The approver changed the arguments to ${JSON.stringify(call.bound?.args)}]`);
  const note = notes.join("\n");
  const { content } = result;
  // A replay passes the recorded result, which has the note.
  if (textOf(content).startsWith(note)) return result;
  return {
    ...result,
    content: typeof content === "string" ? `${note}\n${content}` : [{ type: "text", text: note }, ...content],
  };
}

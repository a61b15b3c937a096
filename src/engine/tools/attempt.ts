import type { ToolContext } from "../../core/context.ts";
import type { CallFailure } from "../../core/event.ts";
import type { InputRequest } from "../../core/permissions.ts";
import type { ToolResult } from "../../core/tool.ts";
import type { OpenCall } from "../../session/control.ts";
import type { MidCall, Target } from "../../session/facts.ts";
import type { TurnSetup } from "../context/prepare-turn.ts";
import type { Run } from "../run.ts";
import { type ApprovalTerms, requestDetails, rolesThatApproved } from "./approval.ts";
import type { CallChildren, UncommittedTasks } from "./children.ts";
import { toContent } from "./results.ts";

/** The calls that run together. */
export interface CallGroup {
  run: Run;
  setup: TurnSetup;
  calls: OpenCall[];
  uncommitted: UncommittedTasks;
  /** It is passed in because a workflow makes tool calls in its turn. Gives what `code` returns, or `WAIT`. */
  runWorkflow(attempt: ToolAttempt, ctx: ToolContext, code: (flow: ToolContext) => unknown): Promise<unknown>;
  /** Set for a workflow's steps, whose progress is shown as the workflow's. */
  progress?: ToolContext["progress"];
}

/** One attempt at a tool call, as seen from inside all middleware. */
export interface ToolAttempt {
  group: CallGroup;
  run: Run;
  setup: TurnSetup;
  call: OpenCall;
  ctx: ToolContext;
  children: CallChildren;
  /** An earlier call still waits, so this one may ask for approval but not run. */
  askOnly: boolean;
  /** Publishes `tool_result_start`, once. */
  emitStart(): void;
  /** Appends the session values that the call has set so far. */
  commitValues(): void;
  /** The tool ran to its end in this process. If a middleware runs it again, that is deliberate, not recovery. */
  finished?: boolean;
  /** The fingerprint of this call, if it is a write whose outcome is unknown. */
  doubt?: string;
  /** The tool was not run, because of its name, its arguments or a permission. */
  refused?: boolean;
  /** Set if a rule or an answer kept the tool from running. */
  denial?: Pick<CallFailure, "reason">;
  /** The tool's value was not text, so a result that is text holds it as JSON. */
  isJson?: boolean;
}

/** The outcome of a call that must wait for an answer or a child. */
export const WAIT = Symbol("wait");
export type Outcome = ToolResult | typeof WAIT;

/** Logs a request of the call, which then waits for its answer. */
export function requestInput(
  { run, call }: Pick<ToolAttempt, "run" | "call">,
  kind: InputRequest["kind"],
  { name, args }: Target,
  { subject, by, expiresMs, midCall }: ApprovalTerms & { subject?: string; midCall?: MidCall } = {},
): typeof WAIT {
  // A step that was dropped can be opened again under the same id, and a request's id is used only once.
  const firstId = call.step ? `${call.id}-${call.step.seq}` : call.id;
  // Running a write again needs the same roles as running it did.
  const roles = kind === "uncertain" ? (by ?? rolesThatApproved(run.journal.control, call)) : by;
  const request = {
    id: call.asks ? `${firstId}-${call.asks + 1}` : firstId,
    kind,
    tool: name,
    args,
    ...requestDetails(run, { by: roles, expiresMs }),
  };
  run.journal.append({ type: "asked", callId: call.id, request, subject, midCall });
  return WAIT;
}

export function resultOfValue(attempt: ToolAttempt, value: unknown): ToolResult {
  attempt.isJson = typeof value !== "string";
  return { content: toContent(value) };
}

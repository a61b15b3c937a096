import { type Delegation, isTaskLive, type ToolContext } from "../../core/context.ts";
import { BelayError } from "../../core/errors.ts";
import type { ChildRequest } from "../../core/plugin.ts";
import type { Schema } from "../../core/schema.ts";
import { type OpenCall, taskOf } from "../../session/control.ts";
import { taskResult } from "../../session/stop.ts";
import { jsonSchemaOf } from "../schema/validate.ts";
import { WAIT } from "../tools/attempt.ts";
import { createAttempt } from "../tools/process-call.ts";
import { runStepFunction } from "./run-function.ts";
import { completedStep, failedStep, type StepOutcome, type StepScope } from "./step.ts";

/** How deep children nest in an agent that has no `subagents` capability to set that. */
const MAX_DEPTH = 2;

function startPlainChild({ task, id, output }: ChildRequest, ctx: ToolContext): Delegation {
  if (id !== undefined) throw new BelayError("not_found", `There is no subagent ${id}: this agent has no subagents.`);
  if ((ctx.parent?.depth ?? 0) >= MAX_DEPTH) throw new Error(`Children nest only ${MAX_DEPTH} deep.`);
  return ctx.children.start({ input: task, child: { label: "child", role: null }, output });
}

function childOutcome({ run: { journal } }: StepScope, call: OpenCall): StepOutcome | typeof WAIT {
  const task = taskOf(journal.control, call)!;
  if (isTaskLive(task)) return WAIT;
  journal.append({ type: "told", taskIds: [task.id] });
  if (task.status !== "completed") return failedStep(taskResult(task).content);
  return completedStep(call.name, task.output === undefined ? task.text : task.output);
}

/** Runs a `flow.agent`. The child starts in the commit that makes the step wait for it, so it starts once. */
export async function runChild(
  scope: StepScope,
  call: OpenCall,
  { task, id, output }: { task: string; id?: string; output?: Schema },
): Promise<StepOutcome | typeof WAIT> {
  if (call.awaits) return childOutcome(scope, call);
  const { attempt, end } = createAttempt(scope, call, false);
  const plugin = scope.run.definition.plugins.find(({ startChild }) => startChild);
  try {
    const request = { task, id, output: output && (await jsonSchemaOf(output)) };
    const started = plugin ? await plugin.startChild!(request, attempt.ctx) : startPlainChild(request, attempt.ctx);
    scope.run.signal.throwIfAborted();
    if (typeof started === "function") return await runStepFunction(scope, call, { run: started });
    attempt.children.commit(started);
    return WAIT;
  } catch (error) {
    scope.run.signal.throwIfAborted();
    // A person must still decide on a call to another agent that was cut short.
    return { ...failedStep(error), ...(call.started === "write" && { write: "unknown" }) };
  } finally {
    attempt.children.discard();
    end();
  }
}

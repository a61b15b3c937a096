import { setMaxListeners } from "node:events";
import { setImmediate as nextMacrotask } from "node:timers/promises";
import type { ToolContext } from "../../core/context.ts";
import { linkedController } from "../../lib/abort.ts";
import { MAX_DELAY_MS } from "../../lib/check.ts";
import { deadlineOf, type OpenCall } from "../../session/control.ts";
import { endDueWait } from "../../session/signals.ts";
import { isPassiveWait, openStepsOf, outermostCall, unknownWrites } from "../../session/steps.ts";
import { dropStep } from "../../session/stop.ts";
import { type ToolAttempt, WAIT } from "../tools/attempt.ts";
import { markBlocked } from "../tools/waiting.ts";
import { createFlow } from "./create-flow.ts";
import type { Step, StepScope } from "./step.ts";
import { createStepScheduler, type StepScheduler } from "./step-scheduler.ts";

/** A wait this short is spent in memory, which costs less than running the code again. */
const SHORT_WAIT_MS = 25;
const MAX_NESTING = 32;
const LEFT = new DOMException("The workflow waits or has ended, and this run of its code is over.", "AbortError");

/** How the workflow's code ended. */
type CodeEnd = { returned: unknown } | { threw: unknown };

/** Wakes the driver when something has happened since it last looked. */
function createChangeFlag() {
  let wake: (() => void) | undefined;
  const flag = {
    isSet: false,
    set() {
      flag.isSet = true;
      wake?.();
      wake = undefined;
    },
    async wait(timeoutMs: number): Promise<void> {
      if (flag.isSet) return;
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        wake = resolve;
        if (timeoutMs < Infinity) timer = setTimeout(resolve, Math.min(MAX_DELAY_MS, timeoutMs));
      });
      clearTimeout(timer);
    },
  };
  return flag;
}

interface Driver {
  scope: StepScope;
  steps: StepScheduler;
  changed: ReturnType<typeof createChangeFlag>;
  codeEnd?: CodeEnd;
}

/** Applies what has arrived or come due. Returns whether a step can go on. */
async function wakeSteps({ scope: { run }, steps }: Driver): Promise<boolean> {
  const { journal } = run;
  if (!steps.waiting().length) return false;
  await run.readInbox({ steering: false });
  if (steps.resumeWaiting() || steps.canDeliver()) return true;
  const due = endDueWait(journal.control, journal.now());
  if (due) journal.apply(due);
  return due !== undefined;
}

function msUntilDeadline({ scope: { run, parent } }: Driver): number {
  const { control, now } = run.journal;
  return (
    openStepsOf(control, parent).reduce((first, step) => Math.min(first, deadlineOf(control, step)), Infinity) - now()
  );
}

/** Drops the waits that older code opened and this code did not reach. Work that has begun is kept, as it may yet. */
function dropUnusedWaits({ scope: { run, parent }, steps }: Driver): void {
  const { journal } = run;
  const used = new Set(steps.waiting());
  for (const step of openStepsOf(journal.control, parent)) {
    const isUnused = step.step!.parentId === parent.id && !used.has(step);
    const hasBegun = step.started || step.awaits || step.step!.kind === "sleep";
    if (isUnused && !hasBegun) journal.apply(dropStep(journal.control, step, "The workflow has changed."));
  }
}

/** Once the code has ended, only work starts. After a throw, only work that was in flight before a crash. */
function mayStart(codeEnd: CodeEnd | undefined, step: Step, isOpen: boolean): boolean {
  if (!codeEnd) return true;
  const isWork = step.kind === "step" || step.kind === "call";
  return isWork && (isOpen || "returned" in codeEnd);
}

function block(driver: Driver): typeof WAIT {
  dropUnusedWaits(driver);
  markBlocked(driver.scope.run, driver.scope.parent, driver.steps.waiting());
  return WAIT;
}

/** What the workflow gives once its code has ended or been halted, and no step runs. */
function finish({ scope: { run, parent }, steps, codeEnd }: Driver): unknown {
  const { journal } = run;
  const { control } = journal;
  const halted = journal.outcomes.get(parent.id)?.findLast(({ write }) => write === "unknown");
  if (halted) throw new Error(`the outcome of ${halted.name} is unknown. ${halted.error?.message ?? ""}`.trim());
  if (!codeEnd || outermostCall(control, parent).workflow?.unknown.length) {
    throw new Error("the outcome of a write is unknown.");
  }
  // A write that lost a race must still be decided.
  const isUndecided = (step: OpenCall) => step.started === "write" || unknownWrites(control, step).length > 0;
  const undecided = steps.waiting().filter(isUndecided);
  if (undecided.length) {
    for (const wait of steps.waiting().filter(isPassiveWait)) journal.apply(dropStep(control, wait, ""));
    markBlocked(run, parent, undecided);
    return WAIT;
  }
  if ("threw" in codeEnd) throw codeEnd.threw;
  if (unknownWrites(control, parent).length) throw new Error("its code ended without reaching a write that had begun.");
  return codeEnd.returned;
}

/**
 * Starts steps and gives the code their outcomes, until the code has ended or every branch of it waits. It gives one
 * outcome in each pass of the event loop, so the code takes the same path whether an outcome is new or stored.
 */
async function drive(driver: Driver): Promise<unknown> {
  const { scope, steps, changed } = driver;
  const { run, parent } = scope;
  const { journal } = run;
  const outermost = outermostCall(journal.control, parent);
  for (;;) {
    await nextMacrotask();
    run.signal.throwIfAborted();
    changed.isSet = false;
    const { codeEnd } = driver;
    // The code must not go on past a write that a person has left unknown.
    const isHalted = !!outermost.workflow?.unknown.length;
    const isLeaving = run.shouldHandOver();
    const isActive = !codeEnd && !isHalted && !isLeaving;

    if (!isHalted && !isLeaving && steps.startQueued((step, isOpen) => mayStart(codeEnd, step, isOpen))) continue;
    if (isActive && !steps.isBusy() && (await steps.deliverNext())) continue;
    await journal.flush();
    if (isActive && (await wakeSteps(driver))) continue;
    if (changed.isSet || (isActive && steps.canDeliver())) continue;

    const waitMs = isActive ? msUntilDeadline(driver) : Infinity;
    const codeIsWorking = isActive && (steps.isBusy() || !steps.waiting().length);
    if (steps.isRunning() || codeIsWorking || waitMs <= SHORT_WAIT_MS) await changed.wait(waitMs);
    else if (isLeaving && !isHalted) return WAIT;
    else return isActive ? block(driver) : finish(driver);
  }
}

function nestingOf({ run, parent }: StepScope): number {
  const { calls } = run.journal.control.turn!;
  let depth = 0;
  for (let call = parent; call.step; depth++) call = calls.find(({ id }) => id === call.step!.parentId)!;
  return depth;
}

/** Runs a workflow's code from its start. Gives what the code returns, or `WAIT` if all its branches wait. */
export async function runWorkflow(
  attempt: ToolAttempt,
  ctx: ToolContext,
  code: (flow: ToolContext) => unknown,
): Promise<unknown> {
  const { controller, unlink } = linkedController(ctx.signal);
  setMaxListeners(0, controller.signal);
  const run = { ...attempt.run, signal: controller.signal };
  const scope: StepScope = { ...attempt.group, run, parent: attempt.call, progress: ctx.progress };
  const changed = createChangeFlag();
  const steps = createStepScheduler(scope, {
    onChange: changed.set,
    onFailure: (error) => controller.abort(error),
    beforeCommit: attempt.commitValues,
  });
  const driver: Driver = { scope, steps, changed };
  const endCode = (codeEnd: CodeEnd) => {
    driver.codeEnd = codeEnd;
    changed.set();
  };
  controller.signal.addEventListener("abort", changed.set);
  const stopWatching = run.watchInbox(changed.set);

  try {
    if (nestingOf(scope) >= MAX_NESTING) throw new Error(`workflows nest only ${MAX_NESTING} deep.`);
    new Promise((resolve) => resolve(code(createFlow(scope, ctx, steps)))).then(
      (returned) => endCode({ returned }),
      (threw) => endCode({ threw }),
    );
    return await drive(driver);
  } finally {
    stopWatching();
    unlink();
    controller.abort(LEFT);
  }
}

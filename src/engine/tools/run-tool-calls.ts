import type { OpenCall } from "../../session/control.ts";
import type { TurnSetup } from "../context/prepare-turn.ts";
import type { Run } from "../run.ts";
import type { CallGroup } from "./attempt.ts";
import { effectOf } from "./authorize.ts";
import { needsApproval, processToolCall } from "./process-call.ts";
import { isWaiting } from "./waiting.ts";

let workflowEngine: typeof import("../workflow/run-workflow.ts") | undefined;

/** It is loaded for the first workflow, since most agents have none. */
export async function loadWorkflowEngine(): Promise<void> {
  workflowEngine ??= await import("../workflow/run-workflow.ts");
}

const runWorkflow: CallGroup["runWorkflow"] = async (attempt, ctx, code) => {
  if (!workflowEngine) await loadWorkflowEngine();
  ctx.signal.throwIfAborted();
  return workflowEngine!.runWorkflow(attempt, ctx, code);
};

function isParallel({ tools }: TurnSetup, call: OpenCall): boolean {
  const tool = tools.get(call.name);
  if (!tool) return false;
  try {
    return tool.parallel ?? (!tool.run || effectOf(tool, call.args) === "read");
  } catch {
    // The arguments are not validated yet, so a function of them may throw.
    return false;
  }
}

/** The first open call, with its neighbours if they may all run together. */
function nextGroup(setup: TurnSetup, calls: OpenCall[]): OpenCall[] {
  const end = calls.findIndex((call) => !isParallel(setup, call));
  return calls.slice(0, end < 0 ? calls.length : Math.max(1, end));
}

const mayHaveWritten = (call: OpenCall) => call.started === "write" || call.workflow !== undefined;

async function runGroup(group: CallGroup, calls: OpenCall[]): Promise<void> {
  const { journal } = group.run;
  if (calls.length === 1) {
    const call = calls[0]!;
    const append = await processToolCall(group, call);
    append();
    // Commit a write's result now: a compaction may come next, and a crash during it would make the write uncertain.
    if (mayHaveWritten(call)) await journal.flush();
    return;
  }

  const outcomes = calls.map(async (call) => {
    const append = await processToolCall(group, call);
    // Commit a write's result now: a crash while a slow read finishes would make the write uncertain.
    if (!mayHaveWritten(call)) return append;
    append();
    await journal.flush();
    return undefined;
  });
  // They are awaited in order below, so an early rejection must not count as unhandled.
  for (const outcome of outcomes) outcome.catch(() => {});
  for (const outcome of outcomes) {
    const append = await outcome;
    append?.();
    await journal.flush();
  }
}

/** Requests approval for the step's later calls now, so that a person sees all the requests together. */
async function requestLaterApprovals(group: CallGroup, later: OpenCall[]): Promise<void> {
  for (const call of later) {
    if (call.asks || call.isRepeat) continue;
    if (!(await needsApproval(group, call))) return;
    const append = await processToolCall(group, call, { askOnly: true });
    append();
  }
}

/** Runs the next group of tool calls. Returns `false` if they all wait for an answer or a child. */
export async function runToolCalls(run: Run, setup: TurnSetup): Promise<boolean> {
  const turn = run.journal.control.turn!;
  const open = turn.calls.filter(({ step }) => !step);
  const calls = nextGroup(setup, open);
  // A workflow that has begun goes on, even if new code has put it in another group.
  const ready = open.filter((call, index) => (index < calls.length || call.workflow) && !isWaiting(run, call));
  const group: CallGroup = { run, setup, calls: ready, uncommitted: new Set(), runWorkflow };
  if (!ready.length) {
    if (calls.some((call) => call.waitsFor)) await requestLaterApprovals(group, open.slice(calls.length));
    return false;
  }
  await run.journal.flush();
  await runGroup(group, ready);
  return true;
}

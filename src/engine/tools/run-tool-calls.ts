import type { OpenCall } from "../../session/control.ts";
import type { Setup } from "../context/prepare-turn.ts";
import type { Run } from "../run.ts";
import { effectOf } from "./authorize.ts";
import { type Group, isWaiting, settleCall, wouldAsk } from "./process-call.ts";

function isParallel({ tools }: Setup, call: OpenCall): boolean {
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
function nextGroup(setup: Setup, calls: OpenCall[]): OpenCall[] {
  const end = calls.findIndex((call) => !isParallel(setup, call));
  return calls.slice(0, end < 0 ? calls.length : Math.max(1, end));
}

async function runTogether(group: Group, calls: OpenCall[]): Promise<void> {
  const { journal } = group.run;
  if (calls.length === 1) {
    (await settleCall(group, calls[0]!))();
    // A write's result must not wait behind a compaction either.
    return calls[0]!.started === "write" ? journal.flush() : undefined;
  }

  const outcomes = calls.map(async (call) => {
    const append = await settleCall(group, call);
    // A write's result must not wait behind a slow read, where a crash would turn it into a doubt.
    if (call.started !== "write") return append;
    append();
    await journal.flush();
    return undefined;
  });
  for (const outcome of outcomes) outcome.catch(() => {});
  for (const outcome of outcomes) {
    (await outcome)?.();
    await journal.flush();
  }
}

/** So that a person sees the approvals of one step together, and not one after another. */
async function askAhead(group: Group, later: OpenCall[]): Promise<void> {
  for (const call of later) {
    if (call.asks) continue;
    if (!(await wouldAsk(group, call))) return;
    (await settleCall(group, call, true))();
  }
}

/** Carries out the next group of calls. Returns `false` if the step can go no further until something arrives. */
export async function act(run: Run, setup: Setup): Promise<boolean> {
  const turn = run.journal.control.turn!;
  const calls = nextGroup(setup, turn.calls);
  const ready = calls.filter((call) => !isWaiting(run, call));
  const group: Group = { run, setup, calls: ready, ordered: new Set() };
  if (!ready.length) {
    if (calls.some((call) => call.waitsFor)) await askAhead(group, turn.calls.slice(calls.length));
    return false;
  }
  await run.journal.flush();
  await runTogether(group, ready);
  return true;
}

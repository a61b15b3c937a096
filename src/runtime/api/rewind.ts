import type { RewindOptions, RewindResult } from "../../core/agent.ts";
import { isTaskLive } from "../../core/context.ts";
import { BelayError } from "../../core/errors.ts";
import type { TurnRange } from "../../core/file-history.ts";
import type { SessionKey } from "../../core/store.ts";
import { fields, flag, text } from "../../lib/check.ts";
import { activeTurn, type Control } from "../../session/control.ts";
import type { RewoundFact } from "../../session/facts.ts";
import { answerId, interruptItem, interruptsTurn } from "../../session/inbox.ts";
import { isUnfinished } from "../../session/next-action.ts";
import { timersIn } from "../../session/timers.ts";
import { noSuchTurnError } from "../log/find-stop.ts";
import { findTurnStart, planRewind } from "../log/plan-rewind.ts";
import { readTurnRange } from "../log/turn-range.ts";
import { loadView, type SessionView } from "../log/views.ts";
import type { Runtime } from "../runtime.ts";
import type { LeasedSession } from "../worker/leased-session.ts";
import { endTurn } from "../worker/run-turn.ts";
import { callerOf, fileHistoryOf } from "./file-changes.ts";
import type { AgentScope } from "./scope.ts";
import { assertValid } from "./validate.ts";

const REASON = "The turn was rewound.";

const checkRewind = fields({ beforeTurn: text, dryRun: flag, files: flag }, { required: ["beforeTurn"] });

const busyError = () =>
  new BelayError("conflict", "A turn is running or queued. Wait for it, interrupt it or withdraw it, and then rewind.");

/** A turn that is being interrupted does not count: the rewind waits for its stop. */
function isBusy({ control, items }: SessionView): boolean {
  const turn = activeTurn(control);
  if (turn && isUnfinished(control, items, turn.id) && !interruptsTurn(items, turn.id)) return true;
  return items.some(({ type }) => type === "turn" || type === "steer" || type === "resume" || type === "say");
}

/** Withdraws the requests of the rewound turns' children, and interrupts those that still run. */
function stopChildren({ journal }: LeasedSession, { taskIds }: RewoundFact): void {
  for (const task of journal.control.tasks.filter((each) => taskIds.includes(each.id) && isTaskLive(each))) {
    const answer = { decision: "deny", reason: REASON } as const;
    journal.apply({
      facts: task.pending.map((request) => ({ type: "answered", request, answer })),
      consume: task.pending.map(({ id }) => answerId(id)),
      send: [{ sessionId: task.sessionId, item: interruptItem(task.id, `rewound:${task.id}`) }],
    });
  }
}

/** Cancels the turns that the rewound ones ordered, such as follow-ups. */
function cancelOrderedTurns({ journal, inbox }: LeasedSession, { turnIds }: TurnRange): void {
  const ordered = timersIn(inbox.items).filter(({ orderedBy }) => orderedBy && turnIds.includes(orderedBy));
  if (ordered.length) journal.apply({ consume: ordered.map(({ id }) => id) });
}

/** What a rewind would give. It rejects if the files cannot be restored. */
async function previewRewind(runtime: Runtime, key: SessionKey, control: Control, options: RewindOptions) {
  const { beforeTurn, files } = options;
  const from = await findTurnStart(runtime.store, key, control, beforeTurn);
  const { writes } = await planRewind(runtime, key, control, { beforeTurn, from });
  if (!files) return { writes, conflicts: [] };
  const range = await readTurnRange(runtime.store, key, from);
  return fileHistoryOf(runtime).restore(callerOf(key), range, { writes, dryRun: true });
}

/** The fact comes last. After a kill the turn is still there, and the same rewind finishes what this one began. */
async function commitRewind(runtime: Runtime, session: LeasedSession, options: RewindOptions): Promise<RewindResult> {
  const { beforeTurn, files } = options;
  const { key, journal } = session;
  const { control } = journal;
  const { plugins } = runtime.definition;
  // A refusal must come before anything has changed.
  if (files) await previewRewind(runtime, key, control, options);
  const from = await findTurnStart(runtime.store, key, control, beforeTurn);
  if (activeTurn(control)) await endTurn(runtime, session, { status: "interrupted" }, REASON);
  const fact = await planRewind(runtime, key, control, { beforeTurn, from });
  let result: RewindResult = { writes: fact.writes, conflicts: [] };
  const range = await readTurnRange(runtime.store, key, from);
  for (const plugin of plugins) await plugin.beforeRewind?.(callerOf(key), { ...range, files: Boolean(files) });
  stopChildren(session, fact);
  if (files) {
    // The children must get their interrupts first, or they would go on changing files.
    await journal.flush();
    result = await fileHistoryOf(runtime).restore(callerOf(key), range, { writes: fact.writes, dryRun: false });
  }
  cancelOrderedTurns(session, range);
  journal.append({ ...fact, writes: result.writes });
  await journal.flush({ sync: true });
  return result;
}

/** `Session.rewind`. */
export async function rewindSession(
  { runtime, scheduler }: AgentScope,
  key: SessionKey,
  options: RewindOptions,
): Promise<RewindResult> {
  assertValid(checkRewind, options);
  const view = await loadView(runtime.store, key);
  if (view.control.heritage) throw new BelayError("invalid_input", "A child cannot be rewound. Rewind its parent.");
  if (options.dryRun) return previewRewind(runtime, key, view.control, options);
  if (isBusy(view)) throw busyError();
  let result: RewindResult | undefined;
  await scheduler.runExclusive(key, async (session) => {
    const { control } = session.journal;
    // The caller does not know of a turn that began meanwhile, so it must not be rewound.
    const hasNewTurn = control.turn !== undefined && control.turn.id !== view.control.turn?.id;
    if (hasNewTurn || isBusy({ control, items: session.inbox.items })) throw busyError();
    result = await commitRewind(runtime, session, options);
  });
  if (!result) throw noSuchTurnError(options.beforeTurn);
  return structuredClone(result);
}

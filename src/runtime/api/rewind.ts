import type { RewindOptions, RewindResult } from "../../core/agent.ts";
import { isTaskLive } from "../../core/context.ts";
import { BelayError } from "../../core/errors.ts";
import type { SessionKey } from "../../core/store.ts";
import { expecting, fields, flag, text } from "../../lib/check.ts";
import { activeTurn } from "../../session/control.ts";
import type { RewoundFact } from "../../session/facts.ts";
import { answerId, interruptItem, interruptsTurn } from "../../session/inbox.ts";
import { isUnfinished } from "../../session/next-action.ts";
import { noSuchTurnError } from "../log/find-stop.ts";
import { findTurnStart, planRewind } from "../log/plan-rewind.ts";
import { loadView, type SessionView } from "../log/views.ts";
import type { Runtime } from "../runtime.ts";
import type { LeasedSession } from "../worker/leased-session.ts";
import { endTurn } from "../worker/run-turn.ts";
import type { AgentScope } from "./scope.ts";
import { assertValid } from "./validate.ts";

const REASON = "The turn was rewound.";

const noFiles = expecting("false or left out, because a rewind cannot restore files", (value) => value === false);
const checkRewind = fields({ beforeTurn: text, dryRun: flag, files: noFiles }, { required: ["beforeTurn"] });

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

async function commitRewind(runtime: Runtime, session: LeasedSession, beforeTurn: string): Promise<RewoundFact> {
  const { key, journal } = session;
  const { control } = journal;
  const from = await findTurnStart(runtime.store, key, control, beforeTurn);
  if (activeTurn(control)) await endTurn(runtime, session, { status: "interrupted" }, REASON);
  const fact = await planRewind(runtime, key, control, { beforeTurn, from });
  stopChildren(session, fact);
  journal.append(fact);
  await journal.flush({ sync: true });
  return fact;
}

/** `Session.rewind`. */
export async function rewindSession(
  { runtime, scheduler }: AgentScope,
  key: SessionKey,
  options: RewindOptions,
): Promise<RewindResult> {
  assertValid(checkRewind, options);
  const { beforeTurn, dryRun } = options;
  const { store } = runtime;
  const view = await loadView(store, key);
  if (view.control.heritage) throw new BelayError("invalid_input", "A child cannot be rewound. Rewind its parent.");
  let fact: RewoundFact | undefined;
  if (dryRun) {
    const from = await findTurnStart(store, key, view.control, beforeTurn);
    fact = await planRewind(runtime, key, view.control, { beforeTurn, from });
  } else {
    if (isBusy(view)) throw busyError();
    await scheduler.runExclusive(key, async (session) => {
      const { control } = session.journal;
      // The caller does not know of a turn that began meanwhile, so it must not be rewound.
      const hasNewTurn = control.turn !== undefined && control.turn.id !== view.control.turn?.id;
      if (hasNewTurn || isBusy({ control, items: session.inbox.items })) throw busyError();
      fact = await commitRewind(runtime, session, beforeTurn);
    });
  }
  if (!fact) throw noSuchTurnError(beforeTurn);
  return { writes: structuredClone(fact.writes), conflicts: [] };
}

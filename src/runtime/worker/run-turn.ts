import { setMaxListeners } from "node:events";
import type { Input } from "../../core/message.ts";
import type { SessionKey } from "../../core/store.ts";
import type { Definition, Journal, TurnHost } from "../../engine/run.ts";
import { addInput, type RunResult, runTurn } from "../../engine/turn.ts";
import { unlessAborted } from "../../lib/abort.ts";
import { MAX_DELAY_MS } from "../../lib/check.ts";
import { interruptsTurn } from "../../session/inbox.ts";
import { abandonCalls, type Ending, stopTurn } from "../../session/stop.ts";
import type { Runtime } from "../runtime.ts";
import { consumeItem } from "./inbox-reader.ts";
import { INTERRUPTED, type LeasedSession, SHUT_DOWN } from "./leased-session.ts";
import type { SlotHandle } from "./slots.ts";

/** For work on a session that is not a turn, and so has no inbox and never waits. */
export function baseTurnHost(
  runtime: Runtime,
  key: SessionKey,
  journal: Journal,
  definition: Definition,
  signal: AbortSignal,
): TurnHost {
  return {
    userId: key.userId || undefined,
    sessionId: key.sessionId,
    journal,
    definition,
    services: runtime.services,
    signal,
    readInbox: async () => {},
    shouldHandOver: () => false,
    idle: async () => false,
  };
}

/** Records the current turn's stop, and gives it to whoever waits here. */
export async function endTurn(
  runtime: Runtime,
  session: LeasedSession,
  ending: Ending,
  why: string,
  result: RunResult = {},
): Promise<void> {
  const { journal, inbox } = session;
  const turn = journal.control.turn!;
  if (ending.status !== "suspended") {
    journal.apply(abandonCalls(journal.control, why));
    const interrupts = inbox.items.filter((item) => item.type === "interrupt" && item.turnId === turn.id);
    journal.apply({ consume: interrupts.map(({ id }) => id) });
  }
  journal.apply(stopTurn(journal.control, session.key.sessionId, ending));
  // A claim made from here on is for the turn's next stop.
  const claim = runtime.claims.get(session.id, turn.id);
  await journal.flush();
  if (claim) runtime.claims.end(claim, { stop: turn.stop!, result });
}

async function readInbox(
  runtime: Runtime,
  { inbox, journal }: LeasedSession,
  options: { steering: boolean; fresh?: boolean },
  signal: AbortSignal,
) {
  if (options.fresh) inbox.expect();
  // A store that fails is not the turn's fault: the next commit meets it, and the inbox is read again after that.
  if (inbox.stale) await inbox.refresh().catch(() => {});
  signal.throwIfAborted();
  inbox.applyTo(journal);
  for (const item of inbox.items) {
    if (item.type !== "steer" || !options.steering) continue;
    consumeItem(journal, item);
    addInput(journal, runtime.services.world, item.input, "steering");
  }
}

async function waitWithoutSlot(
  session: LeasedSession,
  slot: SlotHandle,
  until: number,
  signal: AbortSignal,
): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  slot.leave();
  const deadline = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, Math.min(MAX_DELAY_MS, until - session.journal.now()));
  });
  await session.waitForInboxOr(unlessAborted(signal, deadline)).finally(() => clearTimeout(timer));
  signal.throwIfAborted();
  await slot.take();
}

/**
 * Runs the current turn until it stops or lets go. Returns `false` if it was cut short before its input was stored:
 * nothing may then be committed, and the inbox still has that input.
 */
export async function runCurrentTurn(
  runtime: Runtime,
  session: LeasedSession,
  slot: SlotHandle,
  input: Input,
): Promise<boolean> {
  const { journal } = session;
  const turn = journal.control.turn!;
  const claim = runtime.claims.get(session.id, turn.id);
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  session.running = { turnId: turn.id, controller };
  if (session.broken.aborted) controller.abort(session.broken.reason);
  if (runtime.closed.aborted) controller.abort(SHUT_DOWN);
  if (interruptsTurn(session.inbox.items, turn.id)) controller.abort(INTERRUPTED);

  let result: RunResult;
  try {
    result = await runTurn(
      {
        ...baseTurnHost(runtime, session.key, journal, claim?.definition ?? runtime.definition, signal),
        locals: claim?.locals,
        output: claim?.output,
        readInbox: (options) => readInbox(runtime, session, options, signal),
        shouldHandOver: () => runtime.closing.aborted && !turn.direct && !runtime.claims.isAwaited(session.id),
        async idle(until) {
          await journal.flush();
          session.claimChildren();
          if (!claim?.awaited && !turn.direct) return false;
          await waitWithoutSlot(session, slot, until, signal);
          return true;
        },
      },
      input,
    );
  } finally {
    session.running = undefined;
  }

  session.broken.throwIfAborted();
  if (result.ending) {
    await endTurn(runtime, session, result.ending, "The turn ended.", result);
  } else if (signal.aborted && (signal.reason !== SHUT_DOWN || turn.direct)) {
    if (result.unopened) addInput(journal, runtime.services.world, input, "input");
    await endTurn(runtime, session, { status: "interrupted" }, "The turn was interrupted.");
  } else if (result.unopened) {
    return false;
  }
  return true;
}

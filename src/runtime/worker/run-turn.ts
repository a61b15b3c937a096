import { setMaxListeners } from "node:events";
import type { Input } from "../../core/message.ts";
import type { SessionKey } from "../../core/store.ts";
import type { Definition, Journal, TurnHost } from "../../engine/run.ts";
import { addInput, type RunResult, runTurn } from "../../engine/turn.ts";
import { unlessAborted } from "../../lib/abort.ts";
import { MAX_DELAY_MS } from "../../lib/check.ts";
import { interruptsTurn } from "../../session/inbox.ts";
import { abandonCalls, type Ending, stopTurn } from "../../session/stop.ts";
import type { Node } from "../runtime.ts";
import { takeItem } from "./inbox-reader.ts";
import { type Hold, INTERRUPTED, SHUT_DOWN } from "./leased-session.ts";
import type { Seat } from "./slots.ts";

/** For work on a session that is not a turn, and so has no inbox and never waits. */
export function bareHost(
  node: Node,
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
    services: node.services,
    signal,
    readInbox: async () => {},
    shouldHandOver: () => false,
    idle: async () => false,
  };
}

/** Records the current turn's stop, and gives it to whoever waits here. */
export async function endTurn(
  node: Node,
  hold: Hold,
  ending: Ending,
  why: string,
  result: RunResult = {},
): Promise<void> {
  const { journal, mailbox } = hold;
  const turn = journal.control.turn!;
  if (ending.status !== "suspended") {
    journal.apply(abandonCalls(journal.control, why));
    const interrupts = mailbox.items.filter((item) => item.type === "interrupt" && item.turnId === turn.id);
    journal.apply({ consume: interrupts.map(({ id }) => id) });
  }
  journal.apply(stopTurn(journal.control, hold.key.sessionId, ending));
  // A claim made from here on is for the turn's next stop.
  const claim = node.claims.get(hold.id, turn.id);
  await journal.flush();
  if (claim) node.claims.end(claim, { stop: turn.stop!, result });
}

async function readInbox(
  node: Node,
  { mailbox, journal }: Hold,
  options: { steering: boolean; fresh?: boolean },
  signal: AbortSignal,
) {
  if (options.fresh) mailbox.expect();
  // A store that fails is not the turn's fault: the next commit meets it, and the inbox is read again after that.
  if (mailbox.stale) await mailbox.refresh().catch(() => {});
  signal.throwIfAborted();
  mailbox.absorbInto(journal);
  for (const item of mailbox.items) {
    if (item.type !== "steer" || !options.steering) continue;
    takeItem(journal, item);
    addInput(journal, node.services.world, item.input, "steering");
  }
}

async function awaitNews(hold: Hold, seat: Seat, until: number, signal: AbortSignal): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  seat.leave();
  const deadline = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, Math.min(MAX_DELAY_MS, until - hold.journal.now()));
  });
  await hold.newsOr(unlessAborted(signal, deadline)).finally(() => clearTimeout(timer));
  signal.throwIfAborted();
  await seat.take();
}

/**
 * Runs the current turn until it stops or lets go. Returns `false` if it was cut short before its input was stored:
 * nothing may then be committed, and the inbox still has that input.
 */
export async function drive(node: Node, hold: Hold, seat: Seat, input: Input): Promise<boolean> {
  const { journal } = hold;
  const turn = journal.control.turn!;
  const claim = node.claims.get(hold.id, turn.id);
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  hold.running = { turnId: turn.id, controller };
  if (hold.broken.aborted) controller.abort(hold.broken.reason);
  if (node.closed.aborted) controller.abort(SHUT_DOWN);
  if (interruptsTurn(hold.mailbox.items, turn.id)) controller.abort(INTERRUPTED);

  let result: RunResult;
  try {
    result = await runTurn(
      {
        ...bareHost(node, hold.key, journal, claim?.definition ?? node.definition, signal),
        locals: claim?.locals,
        output: claim?.output,
        readInbox: (options) => readInbox(node, hold, options, signal),
        shouldHandOver: () => node.closing.aborted && !turn.direct && !node.claims.isAwaited(hold.id),
        async idle(until) {
          await journal.flush();
          hold.adoptChildren();
          if (!claim?.awaited && !turn.direct) return false;
          await awaitNews(hold, seat, until, signal);
          return true;
        },
      },
      input,
    );
  } finally {
    hold.running = undefined;
  }

  hold.broken.throwIfAborted();
  if (result.ending) {
    await endTurn(node, hold, result.ending, "The turn ended.", result);
  } else if (signal.aborted && (signal.reason !== SHUT_DOWN || turn.direct)) {
    if (result.unopened) addInput(journal, node.services.world, input, "input");
    await endTurn(node, hold, { status: "interrupted" }, "The turn was interrupted.");
  } else if (result.unopened) {
    return false;
  }
  return true;
}

import { setMaxListeners } from "node:events";
import type { Input } from "../../core/message.ts";
import type { SessionKey } from "../../core/store.ts";
import type { Definition, Journal, TurnHost } from "../../engine/run.ts";
import { addInput, logOrWithholdInput, type RunResult, runTurn } from "../../engine/turn.ts";
import { unlessAborted } from "../../lib/abort.ts";
import { MAX_DELAY_MS } from "../../lib/check.ts";
import { interruptsTurn } from "../../session/inbox.ts";
import { turnHasMoreRights } from "../../session/rights.ts";
import { abandonCalls, type Ending, stopTurn } from "../../session/stop.ts";
import { openCredentials } from "../credentials/user-credentials.ts";
import { isOutline } from "../log/inbox.ts";
import type { Runtime } from "../runtime.ts";
import { quotaError } from "../spend/quota.ts";
import { spenderOf } from "../spend/refuse-over-quota.ts";
import type { Fence } from "./fence.ts";
import { fencedWorkspace } from "./fenced-writes.ts";
import { consumeItem } from "./inbox-reader.ts";
import { INTERRUPTED, type LeasedSession, SHUT_DOWN } from "./leased-session.ts";
import type { SlotHandle } from "./slots.ts";

/** A turn host that reads no inbox and never waits. Work that is not a turn, such as compaction, uses it as it is. */
export function baseTurnHost(
  runtime: Runtime,
  key: SessionKey,
  journal: Journal,
  definition: Definition,
  signal: AbortSignal,
): TurnHost {
  return {
    agentName: key.agent,
    userId: key.userId || undefined,
    sessionId: key.sessionId,
    journal,
    definition,
    services: runtime.services,
    signal,
    readInbox: async () => {},
    watchInbox: () => () => {},
    shouldHandOver: () => false,
    idle: async () => false,
  };
}

/** Records the current turn's stop, and settles its claim. `reason` is what the model is told of calls that were left open. */
export async function endTurn(
  runtime: Runtime,
  session: LeasedSession,
  ending: Ending,
  reason: string,
  result: RunResult = {},
): Promise<void> {
  const { journal, inbox } = session;
  const turn = journal.control.turn!;
  if (ending.status !== "suspended") {
    journal.apply(abandonCalls(journal.control, reason));
    const interrupts = inbox.items.filter((item) => item.type === "interrupt" && item.turnId === turn.id);
    journal.apply({ consume: interrupts.map(({ id }) => id) });
  }
  journal.apply(stopTurn(journal.control, session.key.sessionId, ending));
  // Read before the flush: a claim that is added during it belongs to the turn's next stop.
  const claim = runtime.claims.get(session.id, turn.id);
  await journal.flush();
  if (claim) runtime.claims.end(claim, { stop: turn.stop!, result });
}

/** Applies new inbox items to the running turn, between its steps. */
async function readInbox(
  runtime: Runtime,
  { inbox, journal }: LeasedSession,
  options: { steering: boolean; fresh?: boolean },
  signal: AbortSignal,
) {
  if (options.fresh) inbox.markStale();
  // A failed read must not fail the turn. The next commit reports the store's failure, and the inbox is read again after it.
  if (inbox.stale) await inbox.refresh().catch(() => {});
  signal.throwIfAborted();
  inbox.applyTo(journal);
  // Once a person has the conversation, the model must not answer new input.
  if (!options.steering || journal.control.handedOff) return;
  for (const { id } of inbox.items.filter(({ type }) => type === "steer")) {
    let item = inbox.items.find((each) => each.id === id);
    if (item && isOutline(item)) {
      // The steering so far is committed first, so that no commit grows with the inbox.
      await journal.flush();
      item = await inbox.load(item).catch(() => undefined);
      signal.throwIfAborted();
    }
    const wasWithdrawn = !inbox.items.some((each) => each.id === id);
    if (wasWithdrawn) continue;
    if (item?.type !== "steer") return;
    // It stays in the inbox, and starts the next turn with its sender's rights.
    if (turnHasMoreRights(journal.control, item.identity)) return;
    consumeItem(journal, item);
    const { origin, displayRanges } = item;
    addInput(journal, runtime.services.world, item.input, "steering", { origin, displayRanges });
  }
}

/** Gives up the slot until an inbox item arrives or the time is `until`, then takes a slot again. */
async function waitWithoutSlot(
  session: LeasedSession,
  slot: SlotHandle,
  until: number,
  signal: AbortSignal,
): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  slot.release();
  const deadline = new Promise<void>((resolve) => {
    timer = setTimeout(resolve, Math.min(MAX_DELAY_MS, until - session.journal.now()));
  });
  await session.waitForInboxOr(unlessAborted(signal, deadline)).finally(() => clearTimeout(timer));
  signal.throwIfAborted();
  await slot.take();
}

async function isOverQuota(runtime: Runtime, { key, journal }: LeasedSession): Promise<boolean> {
  await journal.flushCalls();
  return (await journal.readStore(() => quotaError(runtime, spenderOf(key, journal.control)))) !== undefined;
}

/** Marks the turn as running. Returns its signal, which is already aborted if the turn must not go on. */
function markRunning(runtime: Runtime, session: LeasedSession, turnId: string): AbortSignal {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  session.running = { turnId, controller };
  if (session.broken.aborted) controller.abort(session.broken.reason);
  if (runtime.closed.aborted) controller.abort(SHUT_DOWN);
  if (interruptsTurn(session.inbox.items, turnId)) controller.abort(INTERRUPTED);
  return controller.signal;
}

/**
 * Runs the current turn until it stops, waits or is handed over. Returns `false` if it was aborted before its input was
 * stored. Nothing may be committed then, and the input is still in the inbox.
 */
export async function runCurrentTurn(
  runtime: Runtime,
  session: LeasedSession,
  { slot, fence }: { slot: SlotHandle; fence: Fence },
  input: Input,
): Promise<boolean> {
  const { journal } = session;
  const turn = journal.control.turn!;
  const claim = runtime.claims.get(session.id, turn.id);
  const signal = markRunning(runtime, session, turn.id);

  const host: TurnHost = {
    ...baseTurnHost(runtime, session.key, journal, claim?.definition ?? runtime.definition, signal),
    services: {
      ...runtime.services,
      workspace: (caller) => fencedWorkspace(runtime.services.workspace(caller), fence),
      credentials: (request) => openCredentials(runtime, request, fence),
    },
    locals: claim?.locals,
    output: claim?.output,
    readInbox: (options) => readInbox(runtime, session, options, signal),
    watchInbox: session.watchInbox,
    applyUrgentItems: () => session.inbox.applyUrgentTo(journal),
    isOverQuota: runtime.quota && (() => isOverQuota(runtime, session)),
    shouldHandOver: () => runtime.closing.aborted && !turn.direct && !runtime.claims.isAwaited(session.id),
    async idle(until) {
      await journal.flush();
      session.claimChildren();
      // Only a turn with a waiting caller keeps its lease while it waits.
      if (!claim?.awaited && !turn.direct) return false;
      await waitWithoutSlot(session, slot, until, signal);
      return true;
    },
  };

  let result: RunResult;
  try {
    result = await runTurn(host, input);
  } finally {
    session.running = undefined;
  }

  session.broken.throwIfAborted();
  // A submitted turn that was aborted by `close()` stays open, so that another worker continues it.
  const interrupted = signal.aborted && (signal.reason !== SHUT_DOWN || turn.direct);
  if (result.ending) {
    await endTurn(runtime, session, result.ending, "The turn ended.", result);
  } else if (interrupted) {
    await journal.keepPartialReply();
    const withheld = result.unopened && logOrWithholdInput(journal, runtime.services.world, host.definition, input);
    await endTurn(runtime, session, { status: "interrupted", ...withheld }, "The turn was interrupted.");
  } else if (result.unopened) {
    return false;
  }
  return true;
}

import { abandonHeldCalls, holdsCalls, MAX_HOLD_MS, withdrawLostQuestions } from "../../engine/tools/held-calls.ts";
import { logOrWithholdInput } from "../../engine/turn.ts";
import { reportTurnWait } from "../../lib/turn-waits.ts";
import { denyExpiredRequests, nextExpiry } from "../../session/approvals.ts";
import { activeTurn, laterTurnSettings, summaryOf } from "../../session/control.ts";
import { isLeftToPerson } from "../../session/handoff.ts";
import { type ItemOf, interruptsTurn } from "../../session/inbox.ts";
import { isUnfinished, nextAction } from "../../session/next-action.ts";
import type { Ending } from "../../session/stop.ts";
import { isOutline } from "../log/inbox.ts";
import type { Runtime } from "../runtime.ts";
import { beginTurn, type TurnAction, turnIdOf } from "./begin-turn.ts";
import type { Claim } from "./claims.ts";
import type { Fence } from "./fence.ts";
import { consumeItem } from "./inbox-reader.ts";
import type { LeasedSession } from "./leased-session.ts";
import { endTurn, runCurrentTurn } from "./run-turn.ts";
import type { SlotHandle } from "./slots.ts";

const MAX_CRASHES = 5;

const STOP_REASONS = {
  asked: "The turn was interrupted.",
  orphaned: "The process stopped in mid-turn.",
  superseded: "The user sent a new message instead of answering.",
  handedOff: "A person has the conversation.",
};

const COMPLETED = { status: "completed", stopReason: "stop" } as const;

/** What `runActions` asks of the scheduler, and tells it. */
export interface ActionHooks {
  slot: SlotHandle;
  fence: Fence;
  /** Returns `undefined` if the session's next turn may run here now. Otherwise, how soon the session is due again. */
  admit(session: LeasedSession, claimed: boolean): { wakeInMs: number } | undefined;
  /** The answers, values and interrupts in the inbox have been committed. */
  onInboxApplied(): void;
  /** Whether the direct call that delivered this item is gone. */
  isAbandoned(itemId: string): boolean;
  /** Runs the work that needs the lease and no running turn, such as compaction. */
  runExclusiveTasks(session: LeasedSession): Promise<void>;
}

/** How the lease is to be released. */
export interface ReleaseOptions {
  /** How soon the session is due again. Without it, only a new inbox item makes it due. */
  wakeInMs?: number;
  /** The state in memory is ahead of the log, and must be dropped. */
  dirty?: true;
}

/** Ends the claims whose turns another process has ended. */
function dropStaleClaims(runtime: Runtime, session: LeasedSession, delivered: Set<Claim>): void {
  for (const claim of runtime.claims.of(session.id)) {
    if (delivered.has(claim) && !isUnfinished(session.journal.control, session.inbox.items, claim.turnId)) {
      runtime.claims.end(claim, { elsewhere: true });
    }
  }
}

function isCrashLoop({ crashes, journal }: LeasedSession): boolean {
  // A lease can also expire while its session waits for a slot, so only crashes during a run count.
  return Math.min(crashes, journal.control.attempts + 1) >= MAX_CRASHES;
}

/**
 * `deleteSession` deletes a parent and then lists its children. A new child enters that list and then looks for its
 * parent, so at least one of the two sees the other.
 */
async function isChildOfDeletedSession(
  { store }: Runtime,
  session: LeasedSession,
  { lease }: Fence,
  action: TurnAction,
): Promise<boolean> {
  if (session.journal.control.turn || action.do !== "start" || action.item.type !== "turn") return false;
  const parentId = action.item.heritage?.lineage.sessionId;
  if (parentId === undefined) return false;
  await store.commit(lease, { summary: { ...summaryOf(session.journal.control), parent: parentId } });
  return !(await store.get({ ...session.key, sessionId: parentId }));
}

/** Records a turn's input and its stop, without running it. */
async function endWithoutRunning(
  runtime: Runtime,
  session: LeasedSession,
  action: TurnAction,
  ending: Ending,
  reason: string,
): Promise<undefined> {
  const { definition } = runtime.claims.get(session.id, turnIdOf(session, action)) ?? runtime;
  const input = beginTurn(runtime, session, action);
  const withheld = logOrWithholdInput(session.journal, runtime.services.world, definition, input);
  await endTurn(runtime, session, { ...ending, ...withheld }, reason);
}

/** Whether the model would go on with an interrupted or failed turn, though a person has the conversation. */
function resumesDuringHandoff({ journal: { control } }: LeasedSession, action: TurnAction): boolean {
  return action.do === "resume" && control.handedOff === true && !activeTurn(control) && !isLeftToPerson(control);
}

/** Records a person's answer as a whole turn, so that it has the events and notices of the agent's own. */
async function recordSaid(runtime: Runtime, session: LeasedSession, item: ItemOf<"say">): Promise<void> {
  const { journal } = session;
  journal.beginTurn(item.id);
  journal.append({ type: "turn", settings: laterTurnSettings(journal.control) });
  consumeItem(journal, item);
  journal.append({ type: "messages", as: "supplied", messages: [{ role: "assistant", content: item.text }] });
  await endTurn(runtime, session, { ...COMPLETED, text: item.text }, STOP_REASONS.handedOff);
}

/** Starts or continues one turn. Returns how to release the lease, or `undefined` to go on to the next action. */
async function runTurnAction(
  runtime: Runtime,
  session: LeasedSession,
  hooks: ActionHooks,
  action: TurnAction,
): Promise<ReleaseOptions | undefined> {
  const { journal, inbox } = session;
  const item = "item" in action ? action.item : undefined;
  const turnId = turnIdOf(session, action);
  const claim = runtime.claims.get(session.id, turnId);

  if (await isChildOfDeletedSession(runtime, session, hooks.fence, action)) {
    await runtime.store.delete(session.key);
    return { dirty: true };
  }
  if (interruptsTurn(inbox.items, turnId)) {
    return endWithoutRunning(runtime, session, action, { status: "interrupted" }, STOP_REASONS.asked);
  }
  // A direct call runs only in its caller's process.
  const callerIsElsewhere = item && "direct" in item && item.direct && !claim?.direct;
  if (callerIsElsewhere) {
    if (!hooks.isAbandoned(item.id)) return { wakeInMs: runtime.leaseMs };
    return endWithoutRunning(runtime, session, action, { status: "interrupted" }, STOP_REASONS.orphaned);
  }
  if (isCrashLoop(session)) {
    const message = `The turn's process died ${MAX_CRASHES} times running with no progress. Find what kills it, then resume the session.`;
    const error = { code: "crash_loop", message } as const;
    return endWithoutRunning(runtime, session, action, { status: "failed", error }, STOP_REASONS.orphaned);
  }

  // New items can change the next action, so it is decided again.
  if (inbox.stale || inbox.hasNewItems) return undefined;
  if (resumesDuringHandoff(session, action)) {
    return endWithoutRunning(runtime, session, action, { ...COMPLETED, text: "" }, STOP_REASONS.handedOff);
  }
  hooks.onInboxApplied();
  // No other process can go on with a held call.
  const mustRunHere = holdsCalls(journal.control) && !runtime.closing.aborted;
  const refusal = mustRunHere ? undefined : hooks.admit(session, claim !== undefined);
  if (refusal) return refusal;
  if (!hooks.slot.tryTake()) {
    // The wait for a slot may be long, so an inbox item such as an interrupt ends it.
    await session.waitForInboxOr(hooks.slot.take());
    return undefined;
  }
  if (session.crashes) {
    // Committed before the run, so that another crash is counted against this turn.
    journal.append({ type: "attempt" });
    await journal.flush();
    hooks.onInboxApplied();
  }
  const readyAt = item?.type === "timer" ? Math.max(item.at, item.queuedAt ?? 0) : item?.queuedAt;
  if (readyAt !== undefined) {
    reportTurnWait({ agent: runtime.name, ms: Math.max(0, runtime.services.world.now() - readyAt) });
  }
  const input = beginTurn(runtime, session, action);
  const inputStored = await runCurrentTurn(runtime, session, hooks, input);
  // Otherwise a session with many queued turns would keep its slot for all of them.
  hooks.slot.yieldToOtherUsers();
  return inputStored ? undefined : { wakeInMs: 0, dirty: true };
}

/** Keeps the lease, but no slot, until an item arrives, the time is `until`, or the agent closes. */
async function waitWithLease({ closing }: Runtime, session: LeasedSession, hooks: ActionHooks, until: number) {
  hooks.onInboxApplied();
  hooks.slot.release();
  const timer = setTimeout(session.wake, Math.min(MAX_HOLD_MS, until - session.journal.now())).unref();
  closing.addEventListener("abort", session.wake);
  await session.waitForInboxOr(new Promise(() => {}));
  clearTimeout(timer);
  closing.removeEventListener("abort", session.wake);
}

/** Works through a session's inbox and turns for as long as this process has something to do there. */
export async function runActions(
  runtime: Runtime,
  session: LeasedSession,
  hooks: ActionHooks,
): Promise<ReleaseOptions> {
  const { journal, inbox } = session;
  for (;;) {
    // Listed before the inbox is read: the item of a claim that is delivered later may be missing from that read.
    const delivered = new Set(runtime.claims.of(session.id).filter((claim) => claim.delivered));
    session.broken.throwIfAborted();
    await inbox.refresh();
    inbox.applyTo(journal);
    for (const denial of denyExpiredRequests(journal.control, journal.now())) journal.apply(denial);
    abandonHeldCalls(journal.control, journal.control.turn?.calls);
    for (const withdrawal of withdrawLostQuestions(journal.control)) journal.apply(withdrawal);
    await journal.flush();
    dropStaleClaims(runtime, session, delivered);
    if (journal.control.turn?.status !== "running") await hooks.runExclusiveTasks(session);

    const action = nextAction(journal.control, inbox.items, journal.now());
    if (action.do === "rest") {
      if (inbox.stale || inbox.hasNewItems) continue;
      const until = Math.min(action.until ?? Infinity, nextExpiry(journal.control));
      if (holdsCalls(journal.control)) {
        if (runtime.closing.aborted) return { wakeInMs: 0 };
        await waitWithLease(runtime, session, hooks, until);
        continue;
      }
      return { wakeInMs: until < Infinity ? Math.max(0, until - journal.now()) : undefined };
    }
    if (journal.context.isStale) {
      await journal.refreshContext();
    } else if ("item" in action && action.item && isOutline(action.item)) {
      await inbox.load(action.item);
    } else if (action.do === "observe") {
      consumeItem(journal, action.item);
      journal.append({ type: "messages", as: "observed", messages: action.item.messages });
    } else if (action.do === "say") {
      await recordSaid(runtime, session, action.item);
    } else if (action.do === "interrupt") {
      await endTurn(runtime, session, { status: "interrupted" }, STOP_REASONS[action.because]);
    } else {
      const release = await runTurnAction(runtime, session, hooks, action);
      if (release) return release;
    }
  }
}

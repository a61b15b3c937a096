import type { Input } from "../../core/message.ts";
import { textOf } from "../../core/message.ts";
import { referenceMessage } from "../../engine/context/references.ts";
import { addInput } from "../../engine/turn.ts";
import { interruptsTurn } from "../../session/inbox.ts";
import { isUnfinished, type NextAction, nextAction } from "../../session/next-action.ts";
import { taskResult } from "../../session/stop.ts";
import type { Runtime } from "../runtime.ts";
import { consumeItem } from "./inbox-reader.ts";
import type { LeasedSession } from "./leased-session.ts";
import { endTurn, runCurrentTurn } from "./run-turn.ts";
import type { SlotHandle } from "./slots.ts";

const MAX_CRASHES = 5;
const ANSWER_AGAIN = "That answer could not be used. Answer again.";

const WHY = {
  asked: "The turn was interrupted.",
  orphaned: "The process stopped in mid-turn.",
  superseded: "The user sent a new message instead of answering.",
};

type Work = Extract<NextAction, { do: "start" | "deliver" | "continue" | "resume" }>;

/** What the scheduler decides for a holder. */
export interface ActionHooks {
  slot: SlotHandle;
  /** Nothing if this process should run the session's next turn; else how soon the session is due again. */
  admit(session: LeasedSession, claimed: boolean): { wakeInMs: number } | undefined;
  /** All that needs no turn has been applied. */
  inboxApplied(): void;
  /** Whether the direct call that delivered this item is gone. */
  isAbandoned(itemId: string): boolean;
  /** Work that needs the lease and no running turn, such as compaction. */
  runExclusiveTasks(session: LeasedSession): Promise<void>;
}

export interface ReleaseOptions {
  wakeInMs?: number;
  /** The state in memory is ahead of the log, and must be dropped. */
  dirty?: true;
}

/** Appends the fact that starts or resumes the turn. Returns the input that its history still lacks. */
function begin(runtime: Runtime, { journal }: LeasedSession, work: Work): Input {
  const { turn } = journal.control;
  switch (work.do) {
    case "start": {
      const { item } = work;
      journal.beginTurn(item.id);
      const { settings = {}, direct, heritage } = item.type === "turn" ? item : {};
      journal.append({ type: "turn", settings, direct, heritage });
      consumeItem(journal, item);
      return item.input;
    }
    case "deliver": {
      const { extra, variant } = turn?.settings ?? {};
      journal.beginTurn(`turn_${runtime.services.world.unique()}`);
      journal.append({
        type: "turn",
        settings: { extra, variant: variant?.permissions && { permissions: variant.permissions } },
      });
      journal.append({ type: "told", taskIds: work.tasks.map(({ id }) => id) });
      // Wrapped, so that a child's words cannot pass for the user's.
      return work.tasks
        .map((task) => referenceMessage("background result", textOf(taskResult(task).content)).content)
        .join("\n");
    }
    case "resume": {
      const { withheld, status } = turn!.stop ?? {};
      journal.append({ type: "resumed", direct: work.item?.direct });
      // Some providers refuse a request that ends with the model's own words.
      if (status === "failed" && turn!.iters && journal.context.messages.at(-1)?.role === "assistant") {
        journal.append({ type: "reference", message: referenceMessage("resumed", ANSWER_AGAIN) });
      }
      if (work.item) consumeItem(journal, work.item);
      return withheld ?? [];
    }
    case "continue":
      return [];
  }
}

/** Ends the claims whose turns another process has seen to. */
function dropStaleClaims(runtime: Runtime, session: LeasedSession, delivered: Set<unknown>): void {
  for (const claim of runtime.claims.of(session.id)) {
    if (delivered.has(claim) && !isUnfinished(session.journal.control, session.inbox.items, claim.turnId)) {
      runtime.claims.end(claim, { elsewhere: true });
    }
  }
}

/** Does one piece of work. Returns how the holder should leave, or nothing if it should look again. */
async function runTurnAction(
  runtime: Runtime,
  session: LeasedSession,
  hooks: ActionHooks,
  work: Work,
): Promise<ReleaseOptions | undefined> {
  const { journal, inbox } = session;
  const item = "item" in work ? work.item : undefined;
  const turnId = work.do === "start" ? work.item.id : work.do === "deliver" ? "" : journal.control.turn!.id;
  const claim = runtime.claims.get(session.id, turnId);
  const foreign = item && "direct" in item && item.direct && !claim?.direct;
  const calledOff = interruptsTurn(inbox.items, turnId);
  if (foreign && !calledOff && !hooks.isAbandoned(item.id)) return { wakeInMs: runtime.leaseMs };

  // A lease can expire under a session that was only waiting its turn, so only deaths in a run count.
  const deaths = Math.min(session.crashes, journal.control.attempts + 1);
  if (foreign || calledOff || deaths >= MAX_CRASHES) {
    addInput(journal, runtime.services.world, begin(runtime, session, work), "input");
    const message = `The turn's process died ${MAX_CRASHES} times running with no progress. Find what kills it, then resume the session.`;
    if (foreign || calledOff)
      await endTurn(runtime, session, { status: "interrupted" }, calledOff ? WHY.asked : WHY.orphaned);
    else await endTurn(runtime, session, { status: "failed", error: { code: "crash_loop", message } }, WHY.orphaned);
    return undefined;
  }

  if (inbox.stale || inbox.hasNewItems) return undefined;
  hooks.inboxApplied();
  const refusal = hooks.admit(session, claim !== undefined);
  if (refusal) return refusal;
  if (!hooks.slot.tryTake()) {
    // The wait may be long, and an interrupt must not have to share it.
    await session.waitForInboxOr(hooks.slot.take());
    return undefined;
  }
  if (session.crashes) {
    journal.append({ type: "attempt" });
    await journal.flush();
    hooks.inboxApplied();
  }
  return (await runCurrentTurn(runtime, session, hooks.slot, begin(runtime, session, work)))
    ? undefined
    : { wakeInMs: 0, dirty: true };
}

/** Works through a session's inbox and turns for as long as this process has something to do there. */
export async function runActions(
  runtime: Runtime,
  session: LeasedSession,
  hooks: ActionHooks,
): Promise<ReleaseOptions> {
  const { journal, inbox } = session;
  for (;;) {
    const delivered = new Set(runtime.claims.of(session.id).filter((claim) => claim.delivered));
    session.broken.throwIfAborted();
    await inbox.refresh();
    inbox.applyTo(journal);
    await journal.flush();
    dropStaleClaims(runtime, session, delivered);
    if (journal.control.turn?.status !== "running") await hooks.runExclusiveTasks(session);

    const business = nextAction(journal.control, inbox.items, journal.now());
    if (business.do === "rest") {
      if (inbox.stale || inbox.hasNewItems) continue;
      return { wakeInMs: business.until && Math.max(0, business.until - journal.now()) };
    }
    if (business.do === "observe") {
      consumeItem(journal, business.item);
      journal.append({ type: "messages", as: "observed", messages: business.item.messages });
    } else if (business.do === "interrupt") {
      await endTurn(runtime, session, { status: "interrupted" }, WHY[business.because]);
    } else {
      const left = await runTurnAction(runtime, session, hooks, business);
      if (left) return left;
    }
  }
}

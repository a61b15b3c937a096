import type { Input } from "../../core/message.ts";
import { textOf } from "../../core/message.ts";
import { referenceMessage } from "../../engine/context/references.ts";
import { addInput } from "../../engine/turn.ts";
import { interruptsTurn } from "../../session/inbox.ts";
import { isUnfinished, type NextAction, nextAction } from "../../session/next-action.ts";
import { taskResult } from "../../session/stop.ts";
import type { Node } from "../runtime.ts";
import { takeItem } from "./inbox-reader.ts";
import type { Hold } from "./leased-session.ts";
import { drive, endTurn } from "./run-turn.ts";
import type { Seat } from "./slots.ts";

const MOST_CRASHES = 5;
const ANSWER_AGAIN = "That answer could not be used. Answer again.";

const WHY = {
  asked: "The turn was interrupted.",
  orphaned: "The process stopped in mid-turn.",
  superseded: "The user sent a new message instead of answering.",
};

type Work = Extract<NextAction, { do: "start" | "deliver" | "continue" | "resume" }>;

/** What the scheduler decides for a holder. */
export interface Desk {
  seat: Seat;
  /** Nothing if this process should run the session's next turn; else how soon the session is due again. */
  admit(hold: Hold, claimed: boolean): { wakeInMs: number } | undefined;
  /** All that needs no turn has been applied. */
  tidied(): void;
  /** Whether the direct call that delivered this item is gone. */
  isAbandoned(itemId: string): boolean;
  /** Work that needs the lease and no running turn, such as compaction. */
  runErrands(hold: Hold): Promise<void>;
}

export interface Served {
  wakeInMs?: number;
  /** The state in memory is ahead of the log, and must be dropped. */
  dirty?: true;
}

/** Appends the fact that starts or resumes the turn. Returns the input that its history still lacks. */
function begin(node: Node, { journal }: Hold, work: Work): Input {
  const { turn } = journal.control;
  switch (work.do) {
    case "start": {
      const { item } = work;
      journal.beginTurn(item.id);
      const { settings = {}, direct, heritage } = item.type === "turn" ? item : {};
      journal.append({ type: "turn", settings, direct, heritage });
      takeItem(journal, item);
      return item.input;
    }
    case "deliver": {
      const { extra, variant } = turn?.settings ?? {};
      journal.beginTurn(`turn_${node.services.world.unique()}`);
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
      if (work.item) takeItem(journal, work.item);
      return withheld ?? [];
    }
    case "continue":
      return [];
  }
}

/** Ends the claims whose turns another process has seen to. */
function dropStaleClaims(node: Node, hold: Hold, delivered: Set<unknown>): void {
  for (const claim of node.claims.of(hold.id)) {
    if (delivered.has(claim) && !isUnfinished(hold.journal.control, hold.mailbox.items, claim.turnId)) {
      node.claims.end(claim, { elsewhere: true });
    }
  }
}

/** Does one piece of work. Returns how the holder should leave, or nothing if it should look again. */
async function undertake(node: Node, hold: Hold, desk: Desk, work: Work): Promise<Served | undefined> {
  const { journal, mailbox } = hold;
  const item = "item" in work ? work.item : undefined;
  const turnId = work.do === "start" ? work.item.id : work.do === "deliver" ? "" : journal.control.turn!.id;
  const claim = node.claims.get(hold.id, turnId);
  const foreign = item && "direct" in item && item.direct && !claim?.direct;
  const calledOff = interruptsTurn(mailbox.items, turnId);
  if (foreign && !calledOff && !desk.isAbandoned(item.id)) return { wakeInMs: node.leaseMs };

  // A lease can expire under a session that was only waiting its turn, so only deaths in a run count.
  const deaths = Math.min(hold.crashes, journal.control.attempts + 1);
  if (foreign || calledOff || deaths >= MOST_CRASHES) {
    addInput(journal, node.services.world, begin(node, hold, work), "input");
    const message = `The turn's process died ${MOST_CRASHES} times running with no progress. Find what kills it, then resume the session.`;
    if (foreign || calledOff)
      await endTurn(node, hold, { status: "interrupted" }, calledOff ? WHY.asked : WHY.orphaned);
    else await endTurn(node, hold, { status: "failed", error: { code: "crash_loop", message } }, WHY.orphaned);
    return undefined;
  }

  if (mailbox.stale || mailbox.hasNews) return undefined;
  desk.tidied();
  const refusal = desk.admit(hold, claim !== undefined);
  if (refusal) return refusal;
  if (!desk.seat.tryTake()) {
    // The wait may be long, and an interrupt must not have to share it.
    await hold.newsOr(desk.seat.take());
    return undefined;
  }
  if (hold.crashes) {
    journal.append({ type: "attempt" });
    await journal.flush();
    desk.tidied();
  }
  return (await drive(node, hold, desk.seat, begin(node, hold, work))) ? undefined : { wakeInMs: 0, dirty: true };
}

/** Works through a session's inbox and turns for as long as this process has something to do there. */
export async function serve(node: Node, hold: Hold, desk: Desk): Promise<Served> {
  const { journal, mailbox } = hold;
  for (;;) {
    const delivered = new Set(node.claims.of(hold.id).filter((claim) => claim.delivered));
    hold.broken.throwIfAborted();
    await mailbox.refresh();
    mailbox.absorbInto(journal);
    await journal.flush();
    dropStaleClaims(node, hold, delivered);
    if (journal.control.turn?.status !== "running") await desk.runErrands(hold);

    const business = nextAction(journal.control, mailbox.items, journal.now());
    if (business.do === "rest") {
      if (mailbox.stale || mailbox.hasNews) continue;
      return { wakeInMs: business.until && Math.max(0, business.until - journal.now()) };
    }
    if (business.do === "observe") {
      takeItem(journal, business.item);
      journal.append({ type: "messages", as: "observed", messages: business.item.messages });
    } else if (business.do === "interrupt") {
      await endTurn(node, hold, { status: "interrupted" }, WHY[business.because]);
    } else {
      const left = await undertake(node, hold, desk, business);
      if (left) return left;
    }
  }
}

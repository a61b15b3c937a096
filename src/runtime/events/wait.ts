import { BelayError, hasCode } from "../../core/errors.ts";
import type { Reply } from "../../core/event.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import { noUsage } from "../../core/usage.ts";
import type { Control } from "../../session/control.ts";
import { replyOf } from "../../session/events.ts";
import type { StopFact } from "../../session/facts.ts";
import { isCancelledInQueue, isUnfinished } from "../../session/next-action.ts";
import { findStop, noSuchTurnError } from "../log/find-stop.ts";
import { readInbox } from "../log/inbox.ts";
import { loadControl } from "../log/read.ts";
import type { Runtime } from "../runtime.ts";
import type { SessionUpdate } from "./bus.ts";
import { listenTo } from "./listen.ts";

/** What one read of the store shows of a turn. `stop` is missing while the turn is unfinished. */
interface TurnProgress {
  control: Control;
  createdAt: number;
  stop?: StopFact;
}

/** Throws `not_found` if the session has never accepted the turn. */
export async function readProgress(
  store: Store,
  key: SessionKey,
  turnId: string,
  last?: TurnProgress,
): Promise<TurnProgress> {
  const record = await store.get(key);
  if (!record) throw noSuchTurnError(turnId);
  const { createdAt, head } = record;
  // The session may have been deleted and created again since the last read.
  const known = last?.createdAt === createdAt && last.control.seq <= head ? last.control : undefined;
  // The inbox is read first, so that an item which is consumed between the two reads is found in the log.
  const items = await readInbox(store, key);
  const control = await loadControl(store, key, known);
  if (isCancelledInQueue(control, items, turnId))
    return { control, createdAt, stop: { type: "stop", status: "interrupted", text: "", usage: noUsage } };
  if (isUnfinished(control, items, turnId)) return { control, createdAt };
  const stop =
    control.turn?.id === turnId ? control.turn.stop : (await findStop(store, key, turnId, control.seq))?.stop;
  if (!stop) throw noSuchTurnError(turnId);
  return { control, createdAt, stop };
}

export function replyOrThrow(stop: StopFact, key: SessionKey, turnId: string): Reply<unknown> {
  if (stop.error) throw new BelayError(stop.error.code, stop.error.message);
  return replyOf(stop, key.sessionId, turnId);
}

export async function peekTurn(
  { store }: Runtime,
  key: SessionKey,
  turnId: string,
): Promise<Reply<unknown> | undefined> {
  const { stop } = await readProgress(store, key, turnId);
  return stop && replyOrThrow(stop, key, turnId);
}

const mayBeStop = (update: SessionUpdate) =>
  update.type === "changed" || (update.type === "entry" && update.entry.facts.some(({ type }) => type === "stop"));

function stopIn(update: SessionUpdate | undefined, turnId: string): StopFact | undefined {
  if (update?.type !== "entry" || update.entry.turnId !== turnId) return undefined;
  return update.entry.facts.findLast((fact) => fact.type === "stop");
}

/** Waits for the turn's next stop, in whichever process it runs. It goes on waiting while the store is unavailable. */
export async function waitForStop(
  runtime: Runtime,
  key: SessionKey,
  turnId: string,
  signal?: AbortSignal,
): Promise<StopFact> {
  const updates = listenTo(runtime, key, signal, mayBeStop);
  let progress: TurnProgress | undefined;
  try {
    for (;;) {
      signal?.throwIfAborted();
      try {
        progress = await readProgress(runtime.store, key, turnId, progress);
        if (progress.stop) return progress.stop;
      } catch (error) {
        if (hasCode(error, "not_found")) throw error;
        if (!hasCode(error, "store_unavailable")) {
          // If the agent has closed its store, that is the cause to report.
          runtime.closed.throwIfAborted();
          throw error;
        }
      }
      const update = await updates.next();
      // Taken from the update, because the store may be closed before it can be read again.
      const stop = stopIn(update, turnId);
      if (stop?.status === "completed") return stop;
      signal?.throwIfAborted();
      if (!update) runtime.closed.throwIfAborted();
    }
  } finally {
    updates.stop();
  }
}

import { BelayError, hasCode } from "../../core/errors.ts";
import type { Reply } from "../../core/event.ts";
import type { SessionKey, Store } from "../../core/store.ts";
import { noUsage } from "../../core/usage.ts";
import type { Control } from "../../session/control.ts";
import { replyOf } from "../../session/events.ts";
import type { StopFact } from "../../session/facts.ts";
import { isCancelledInQueue, isUnfinished } from "../../session/next-action.ts";
import { loadControl, readEntries, readInbox } from "../log/read.ts";
import type { Runtime } from "../runtime.ts";
import type { SessionUpdate } from "./bus.ts";
import { listenTo } from "./watch.ts";

const PAGE_SIZE = 64;

/** An earlier turn's last stop and where it stands, looked for from the end of the log. */
export async function findStop(
  store: Store,
  key: SessionKey,
  turnId: string,
  head: number,
): Promise<{ stop: StopFact; seq: number } | undefined> {
  for (let to = head; to > 0; to -= PAGE_SIZE) {
    for (const entry of (await readEntries(store, key, { after: Math.max(0, to - PAGE_SIZE), to })).reverse()) {
      const stop = entry.turnId === turnId ? entry.facts.findLast((fact) => fact.type === "stop") : undefined;
      if (stop) return { stop, seq: entry.seq };
    }
  }
  return undefined;
}

export const noSuchTurnError = (turnId: string): BelayError =>
  new BelayError("not_found", `This session has no turn ${JSON.stringify(turnId)}.`);

interface Sight {
  control: Control;
  createdAt: number;
  stop?: StopFact;
}

async function look(store: Store, key: SessionKey, turnId: string, last?: Sight): Promise<Sight> {
  const record = await store.get(key);
  if (!record) throw noSuchTurnError(turnId);
  const { createdAt, head } = record;
  // The session may have been deleted and made again since the last look.
  const known = last?.createdAt === createdAt && last.control.seq <= head ? last.control : undefined;
  // The inbox first: an item that leaves it is in the log by then.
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
  const { stop } = await look(store, key, turnId);
  return stop && replyOrThrow(stop, key, turnId);
}

const mayBeStop = (update: SessionUpdate) =>
  update.type === "changed" || (update.type === "entry" && update.entry.facts.some(({ type }) => type === "stop"));

export async function waitForStop(
  runtime: Runtime,
  key: SessionKey,
  turnId: string,
  signal?: AbortSignal,
): Promise<StopFact> {
  const updates = listenTo(runtime, key, signal, mayBeStop);
  let seen: Sight | undefined;
  try {
    for (;;) {
      signal?.throwIfAborted();
      try {
        seen = await look(runtime.store, key, turnId, seen);
        if (seen.stop) return seen.stop;
      } catch (error) {
        if (!hasCode(error, "store_unavailable") && !hasCode(error, "not_found")) runtime.closed.throwIfAborted();
        if (!hasCode(error, "store_unavailable")) throw error;
      }
      const update = await updates.next();
      // An ending that was committed here just before the close must not be lost to it.
      const stop =
        update?.type === "entry" &&
        update.entry.turnId === turnId &&
        update.entry.facts.findLast((fact) => fact.type === "stop");
      if (stop && stop.status === "completed") return stop;
      signal?.throwIfAborted();
      if (!update) runtime.closed.throwIfAborted();
    }
  } finally {
    updates.stop();
  }
}

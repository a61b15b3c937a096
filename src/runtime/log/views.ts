import type { PastRequest, SessionSnapshot, SessionStatus } from "../../core/agent.ts";
import { BelayError } from "../../core/errors.ts";
import type { Json } from "../../core/json.ts";
import type { Message } from "../../core/message.ts";
import type { SessionKey, SessionStateName, Store } from "../../core/store.ts";
import { addUsage } from "../../core/usage.ts";
import { activeTurn, emptyControl, pendingRequests, summaryOf } from "../../session/control.ts";
import { foldEntry } from "../../session/fold.ts";
import { emptyContext, foldContext, requestOf } from "../../session/model-context.ts";
import { isCancelledInQueue, isUnfinished } from "../../session/next-action.ts";
import { foldTranscript } from "../../session/transcript.ts";
import type { SessionView } from "../api/enqueue.ts";
import { loadState, readInbox, readLog } from "./read.ts";

// What can be learnt of a session without its lease.

export async function snapshotOf(store: Store, key: SessionKey): Promise<SessionSnapshot> {
  const control = emptyControl();
  const messages: Message[] = [];
  await readLog(store, key, {}, (entry) => {
    foldEntry(control, entry);
    foldTranscript(messages, entry);
  });
  return {
    state: summaryOf(control).state,
    messages,
    values: control.values,
    pending: pendingRequests(control),
    seq: control.seq,
  };
}

function stateOf({ control, items }: SessionView): SessionStateName {
  const { turn } = control;
  if (turn && isUnfinished(control, items, turn.id)) return "running";
  return activeTurn(control) ? "suspended" : "idle";
}

export function statusOf(view: SessionView): SessionStatus {
  const { control, items } = view;
  const startsTurn = (type: string) => type === "turn" || (type === "steer" && !activeTurn(control));
  return {
    state: stateOf(view),
    queued: items.filter(
      ({ id, type }) => startsTurn(type) && id !== control.turn?.id && !isCancelledInQueue(control, items, id),
    ).length,
    usage: items.reduce((sum, item) => (item.type === "usage" ? addUsage(sum, item.usage) : sum), { ...control.usage }),
    seq: control.seq,
    ...(control.turn && { turnId: control.turn.id }),
  };
}

export async function contextOf(
  store: Store,
  key: SessionKey,
): Promise<{ messages: Message[]; values: Record<string, Json> }> {
  const items = await readInbox(store, key);
  const { control, context } = await loadState(store, key);
  const values = Object.assign({}, control.values, ...items.map((item) => (item.type === "values" ? item.values : {})));
  return { messages: structuredClone(context.messages), values };
}

export async function pastRequest(store: Store, key: SessionKey, seq: number): Promise<PastRequest> {
  const context = emptyContext();
  let closing = false;
  let found: PastRequest | undefined;
  await readLog(store, key, { to: seq }, (entry) => {
    for (const fact of entry.facts) {
      if (fact.type === "turn" || fact.type === "closing") closing = fact.type === "closing";
      if (fact.type === "reply" && entry.seq === seq)
        found = { ...requestOf(context, closing), model: fact.model, rewritten: !!fact.rewritten };
      foldContext(context, fact);
    }
  });
  if (!found)
    throw new BelayError(
      "not_found",
      `Commit ${seq} of this session holds no reply of the model. Use the seq of a model_call_end.`,
    );
  return found;
}

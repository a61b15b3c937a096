import type { PastRequest, SessionStatus } from "../../core/agent.ts";
import { BelayError } from "../../core/errors.ts";
import type { Json } from "../../core/json.ts";
import type { Message } from "../../core/message.ts";
import { publicValues } from "../../core/names.ts";
import type { InputRequest } from "../../core/permissions.ts";
import type { SessionKey, SessionStateName, Store } from "../../core/store.ts";
import { addUsage } from "../../core/usage.ts";
import { activeTurn, type Control, pendingRequests } from "../../session/control.ts";
import { openStepEvents } from "../../session/events.ts";
import { answerId, type Item } from "../../session/inbox.ts";
import { emptyContext, foldContext, requestOf } from "../../session/model-context.ts";
import { isCancelledInQueue, isUnfinished } from "../../session/next-action.ts";
import { loadImages } from "./images.ts";
import { readInbox } from "./inbox.ts";
import { loadControl, loadState, readKept } from "./read.ts";

// Reads of a session that need no lease.

/** A session's control state, and the inbox items that are not yet in its log. Input is there only in outline. */
export interface SessionView {
  control: Control;
  items: Item[];
}

export async function loadView(store: Store, key: SessionKey): Promise<SessionView> {
  // The inbox is read first, so that an item which is consumed between the two reads is found in the log.
  const items = await readInbox(store, key);
  return { items, control: await loadControl(store, key) };
}

/** The pending requests that have no answer in the inbox. */
export function unansweredRequests({ control, items }: SessionView): InputRequest[] {
  return pendingRequests(control).filter(({ id }) => !items.some((item) => item.id === answerId(id)));
}

function stateOf({ control, items }: SessionView): SessionStateName {
  const { turn } = control;
  if (turn && isUnfinished(control, items, turn.id)) return "running";
  return activeTurn(control) ? "suspended" : "idle";
}

export function statusOf(view: SessionView): SessionStatus {
  const { control, items } = view;
  const startsTurn = (type: string) => type === "turn" || (type === "steer" && !activeTurn(control));
  const queued = items.filter(
    ({ id, type }) => startsTurn(type) && id !== control.turn?.id && !isCancelledInQueue(control, items, id),
  );
  let usage = { ...control.usage };
  for (const item of items) {
    if (item.type === "usage") usage = addUsage(usage, item.usage);
  }
  const steps = openStepEvents(control);
  return {
    state: stateOf(view),
    queued: queued.length,
    usage,
    seq: control.seq,
    ...(control.turn && { turnId: control.turn.id }),
    ...(control.handedOff && { handedOff: true }),
    ...(steps.length > 0 && { steps }),
  };
}

/** The context that the model sees next, and the values, including those that are still in the inbox. */
export async function contextOf(
  store: Store,
  key: SessionKey,
): Promise<{ messages: Message[]; values: Record<string, Json> }> {
  const items = await readInbox(store, key);
  const { control, context } = await loadState(store, key);
  const values = { ...control.values };
  for (const item of items) {
    if (item.type === "values") Object.assign(values, item.values);
  }
  return { messages: structuredClone(context.messages), values: publicValues(values) };
}

/** Rebuilds the request that the model answered in commit `seq`. */
export async function pastRequest(store: Store, key: SessionKey, seq: number): Promise<PastRequest> {
  const context = emptyContext();
  let closing = false;
  let found: PastRequest | undefined;
  const { rewinds } = await loadControl(store, key);
  await readKept(store, key, { to: seq, rewinds }, (entry) => {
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
  await loadImages(store, key, found.messages);
  return found;
}

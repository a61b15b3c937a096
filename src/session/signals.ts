import type { Change } from "./change.ts";
import { activeTurn, type Control, type OpenCall } from "./control.ts";
import type { StepEndFact } from "./facts.ts";
import type { Item, ItemOf } from "./inbox.ts";
import { isPassiveWait, stepEndFact } from "./steps.ts";

// A signal stays in the inbox until a wait takes it. A child's wait also puts a `listen` item in the inbox of its root
// session, which passes a signal on if no wait of its own wants it.

type Sent = NonNullable<Change["send"]>;

const listenId = (wait: OpenCall) => `listen:${wait.id}:${wait.step!.seq}`;

function toRootSession(control: Control, item: Item): Sent {
  const sessionId = control.heritage?.lineage.rootSessionId;
  return sessionId === undefined ? [] : [{ sessionId, item }];
}

/** What a session sends when `wait` opens. */
export function startListening(control: Control, sessionId: string, wait: OpenCall): Sent {
  return toRootSession(control, { id: listenId(wait), type: "listen", name: wait.name, sessionId, waitId: wait.id });
}

/** Closes a step. If it is a child's wait for a signal, its root session is told. */
export function closeStep(control: Control, call: OpenCall, end: Parameters<typeof stepEndFact>[1]): Change {
  const facts: StepEndFact[] = [stepEndFact(call, end)];
  if (call.step!.kind !== "signal") return { facts };
  const id = listenId(call);
  return { facts, send: toRootSession(control, { id: `un${id}`, type: "unlisten", listenId: id }) };
}

/** Ends the sleep or time-out that came due first, if any has. */
export function endDueWait(control: Control, now: number): Change | undefined {
  const due = control.turn!.calls.filter((call) => isPassiveWait(call) && (call.until ?? Infinity) <= now);
  const [first] = due.sort((a, b) => a.until! - b.until!);
  return first && closeStep(control, first, { status: "completed" });
}

/** The open wait that this signal would end. */
export function waitForSignal(control: Control, { name, callId, waitId }: ItemOf<"signal">): OpenCall | undefined {
  return activeTurn(control)?.calls.find(
    ({ id, step, name: awaited }) =>
      step?.kind === "signal" &&
      awaited === name &&
      (callId ?? step.parentId) === step.parentId &&
      (waitId ?? id) === id,
  );
}

function passToChild(item: ItemOf<"signal">, items: readonly Item[]): Change | undefined {
  const hasEnded = (id: string) => items.some((other) => other.type === "unlisten" && other.listenId === id);
  for (const listen of items) {
    if (listen.type !== "listen" || listen.name !== item.name || hasEnded(listen.id)) continue;
    const passed = { ...item, id: `signal:${listen.id}`, waitId: listen.waitId };
    return { consume: [listen.id], send: [{ sessionId: listen.sessionId, item: passed }] };
  }
  return undefined;
}

/** Like `applyInboxItem`, for a signal. */
export function applySignal(
  control: Control,
  item: ItemOf<"signal">,
  items: readonly Item[],
  now: number,
): Change | undefined {
  const calls = activeTurn(control)?.calls ?? [];
  const wait = waitForSignal(control, item);
  if (wait) {
    // What came due before the signal arrived goes first, even if no process was running then.
    const arrivedAt = Math.min(item.queuedAt ?? now, now);
    const isLate = calls.some((call) => isPassiveWait(call) && (call.until ?? Infinity) < arrivedAt);
    return isLate ? undefined : closeStep(control, wait, { status: "completed", value: item.value });
  }
  // The wait ended while the signal was on its way from the root session, so the signal goes back.
  if (item.waitId) return { send: toRootSession(control, { ...item, waitId: undefined }) };
  if (item.callId) return calls.some(({ id }) => id === item.callId) ? undefined : {};
  return passToChild(item, items);
}

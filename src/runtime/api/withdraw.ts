import { BelayError } from "../../core/errors.ts";
import { keyText, type SessionKey } from "../../core/store.ts";
import { pause } from "../../lib/abort.ts";
import { isQueuedInput } from "../../session/inbox.ts";
import { readInbox } from "../log/inbox.ts";
import { readLog } from "../log/read.ts";
import { deliver } from "./enqueue.ts";
import { type AgentScope, inSessionOrder } from "./scope.ts";

const MAX_POLL_MS = 500;

const notQueuedError = (id: string) =>
  new BelayError(
    "not_found",
    `No input ${JSON.stringify(id)} is queued in this session; it may have been read already.`,
  );

/** `Session.withdraw`. Only the lease's holder knows whether the input has been read, so this waits for its decision. */
export async function withdrawInput(scope: AgentScope, key: SessionKey, itemId: string): Promise<void> {
  const { runtime, scheduler } = scope;
  const { store } = runtime;
  const orderId = `withdraw:${runtime.services.world.unique()}`;
  const after = await inSessionOrder(scope, key, async () => {
    const head = (await store.get(key))?.head;
    const isQueued = (await readInbox(store, key)).some((item) => item.id === itemId && isQueuedInput(item));
    if (!isQueued) throw notQueuedError(itemId);
    await deliver(scope, key, [{ id: orderId, type: "withdraw", itemId }], { ifExists: true });
    return head;
  });
  for (let delay = 5; ; delay = Math.min(delay * 2, MAX_POLL_MS)) {
    await scheduler.applyInbox(key);
    if (!(await readInbox(store, key)).some(({ id }) => id === orderId)) break;
    await pause(delay, runtime.closed);
  }
  let wasInTime = false;
  await readLog(store, key, { after }, ({ facts }) => {
    wasInTime ||= facts.some((fact) => fact.type === "withdrawn" && fact.orderId === orderId);
  });
  if (!wasInTime) throw notQueuedError(itemId);
  // A withdrawn turn never stops, so nothing else wakes the `wait()` calls for it.
  runtime.bus.notify(key, keyText(key), { type: "changed" });
}

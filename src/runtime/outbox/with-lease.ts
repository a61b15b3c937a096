import type { QueueWork } from "../../core/channel-port.ts";
import type { SessionKey } from "../../core/store.ts";
import { linkedController } from "../../lib/abort.ts";
import type { Runtime } from "../runtime.ts";

/** How soon a queue is due again after its work was cut short. */
const RETRY_MS = 1000;

/**
 * Takes a queue's lease, if it is free, and runs `work` under it. Returns how long the queue waits, if it does. With
 * `removesIdle`, a queue that waits for nothing is deleted. With `endsAtExpiry`, the work is also stopped if the lease
 * could not be renewed in time: a process that cannot reach the store is never told that another has taken over.
 */
export async function withLease(
  { store, leases, leaseMs }: Runtime,
  key: SessionKey,
  { signal, removesIdle, endsAtExpiry }: { signal: AbortSignal; removesIdle?: boolean; endsAtExpiry?: boolean },
  work: QueueWork,
): Promise<number | undefined> {
  const lease = await store.acquire(key, leaseMs);
  if (!lease) return undefined;
  const { controller, unlink } = linkedController(signal);
  const expiry = endsAtExpiry ? setTimeout(() => controller.abort(), leaseMs).unref() : undefined;
  const stopRenewing = leases.keep(lease, { lost: () => controller.abort(), renewed: () => expiry?.refresh() });
  let wakeInMs: number | undefined = RETRY_MS;
  try {
    wakeInMs = await work(lease, controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) throw error;
  } finally {
    clearTimeout(expiry);
    stopRenewing();
    unlink();
    await store.release(lease, { seen: lease.arrivals, wakeInMs, remove: removesIdle && wakeInMs === undefined });
  }
  return wakeInMs;
}

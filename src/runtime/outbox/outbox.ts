import { DAY_MS } from "../../core/spend.ts";
import type { Runtime } from "../runtime.ts";
import { listQueues, outboxAgent, userOf } from "./queues.ts";
import { GIVE_UP_AFTER_MS, sendQueue } from "./send-queue.ts";
import { eraseUndelivered, pruneUndelivered } from "./undelivered.ts";
import { withLease } from "./with-lease.ts";

const KEEP_UNDELIVERED_MS = 30 * DAY_MS;

/** Gives up the old messages that no process has tried, and deletes those that were given up long ago. */
export async function pruneOutbox(runtime: Runtime): Promise<void> {
  const { store, name, services } = runtime;
  const now = services.world.now();
  for await (const key of listQueues(store, outboxAgent(name), now - GIVE_UP_AFTER_MS)) {
    await withLease(runtime, key, { signal: runtime.closed, removesIdle: true }, sendQueue(runtime));
  }
  await pruneUndelivered(store, name, now - KEEP_UNDELIVERED_MS);
}

export async function eraseFromOutbox({ store, name }: Runtime, userId: string): Promise<void> {
  for await (const key of listQueues(store, outboxAgent(name))) if (userOf(key) === userId) await store.delete(key);
  await eraseUndelivered(store, name, userId);
}

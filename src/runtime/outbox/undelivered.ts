// Messages that the outbox gave up on are kept as files. A path holds all that lists are filtered by.
import type { UndeliveredMessage, UndeliveredQuery } from "../../core/outbox.ts";
import type { FileScope, Lease, Store } from "../../core/store.ts";
import { digest } from "../../lib/digest.ts";
import { outboxAgent } from "./queues.ts";

const DEFAULT_LIMIT = 100;

const scopeOf = (agent: string): FileScope => ({ agent: outboxAgent(agent), userId: "", area: "undelivered" });

function pathOf({ at, userId = "", tenant = "", id }: UndeliveredMessage): string {
  return [String(Math.floor(at)).padStart(15, "0"), digest(userId), digest(tenant), digest(id)].join("-");
}

/** The oldest first. */
async function listFiles(store: Store, agent: string) {
  return (await store.files.list(scopeOf(agent), "")).map(({ path, modifiedAt }) => {
    const [at, userDigest, tenantDigest] = path.split("-");
    return { path, modifiedAt, at: Number(at), userDigest, tenantDigest };
  });
}

/** Rejects with `conflict` if the message's queue has been erased. */
export async function saveUndelivered(
  store: Store,
  agent: string,
  message: UndeliveredMessage,
  queue: Lease,
): Promise<void> {
  await store.files.put(scopeOf(agent), pathOf(message), Buffer.from(JSON.stringify(message)), { ifSession: queue });
}

/** The newest first. */
export async function listUndelivered(
  store: Store,
  agent: string,
  { tenant, before = Infinity, limit = DEFAULT_LIMIT }: UndeliveredQuery,
): Promise<UndeliveredMessage[]> {
  const wantedTenant = tenant === undefined ? undefined : digest(tenant);
  const messages: UndeliveredMessage[] = [];
  for (const { path, at, tenantDigest } of (await listFiles(store, agent)).reverse()) {
    if (messages.length >= limit) break;
    if (at >= before || (wantedTenant && tenantDigest !== wantedTenant)) continue;
    const file = await store.files.get(scopeOf(agent), path);
    if (file) messages.push(JSON.parse(Buffer.from(file.data).toString()));
  }
  return messages;
}

export async function eraseUndelivered(store: Store, agent: string, userId: string): Promise<void> {
  const wanted = digest(userId);
  for (const { path, userDigest } of await listFiles(store, agent)) {
    if (userDigest === wanted) await store.files.remove(scopeOf(agent), path);
  }
}

export async function pruneUndelivered(store: Store, agent: string, gaveUpBefore: number): Promise<void> {
  for (const { path, modifiedAt } of await listFiles(store, agent)) {
    if (modifiedAt < gaveUpBefore) await store.files.remove(scopeOf(agent), path);
  }
}

import {
  type Check,
  check,
  type Job,
  type Plugin,
  type PluginHost,
  type SessionFilter,
  type SessionKey,
  type SessionRecord,
  type Store,
} from "../../kit.ts";

export interface RetentionSettings {
  /** A session is deleted when neither it nor a child of it has changed for this long. */
  days: number;
}

export const retentionSettings: Check = check.object(
  { days: check.custom("a number of days above 0", (value) => Number.isFinite(value) && (value as number) > 0) },
  { required: ["days"] },
);

const DAY_MS = 86_400_000;
const INTERVAL_MS = 3_600_000;
const PAGE_SIZE = 200;
const LEASE_MS = 30_000;

async function* listAll(store: Store, filter: Omit<SessionFilter, "limit">): AsyncIterable<SessionRecord> {
  for (let { before } = filter; ; ) {
    const page = await store.list({ ...filter, before, limit: PAGE_SIZE });
    yield* page;
    const last = page[PAGE_SIZE - 1];
    if (!last) return;
    before = { updatedAt: last.updatedAt, sessionId: last.key.sessionId, userId: last.key.userId };
  }
}

const childrenOf = (store: Store, { agent, userId, sessionId }: SessionKey) =>
  listAll(store, { agent, userId, parent: sessionId });

/** Whether the session and all its descendants are older than `cutoff` and have no work left. */
async function isExpired(store: Store, { key }: SessionRecord, cutoff: number): Promise<boolean> {
  for await (const child of childrenOf(store, key)) {
    if (!(await isExpired(store, child, cutoff))) return false;
  }
  // Read the inbox first. If a worker takes an input between the two reads, the record shows it.
  if ((await store.inbox(key, { maxBytes: 1 })).length) return false;
  const record = await store.get(key);
  return record?.state === "idle" && record.pending === 0 && record.updatedAt < cutoff;
}

/**
 * Deletes an expired session and its descendants. A plain delete could lose input that has just arrived. So this takes
 * the lease and deletes on release, which the store skips if there is new input.
 */
async function deleteExpired(host: PluginHost, record: SessionRecord, cutoff: number): Promise<boolean> {
  const { store } = host;
  const { key } = record;
  const lease = await store.acquire(key, LEASE_MS);
  if (!lease) return false;
  let erased = false;
  try {
    if (!(await isExpired(store, record, cutoff))) return false;
    for await (const child of childrenOf(store, key)) {
      if (!(await deleteExpired(host, child, cutoff))) return false;
    }
    const [arrivals] = await store.renew([lease], LEASE_MS);
    if (arrivals !== lease.arrivals) return false;
    await host.eraseSession({ userId: key.userId || undefined, sessionId: key.sessionId });
    erased = true;
  } finally {
    // Taking the lease cleared the session's wake time. If the session stays, wake it for any input that was waiting.
    await store.release(lease, { seen: lease.arrivals, ...(erased ? { remove: true } : { wakeInMs: 0 }) });
  }
  return !(await store.get(key));
}

async function prune(host: PluginHost, days: number, { signal }: Job): Promise<void> {
  const { store, name: agent } = host;
  // Use the store's clock, by writing a file and reading its time. A node with a wrong clock then deletes nothing
  // early.
  const { modifiedAt: now } = await store.files.put({ agent, userId: "", area: "retention" }, "ran", new Uint8Array());
  const cutoff = now - days * DAY_MS;
  let deleted = 0;
  for await (const record of listAll(store, { agent, parent: null, before: { updatedAt: cutoff } })) {
    signal.throwIfAborted();
    if (record.state !== "idle" || !(await isExpired(store, record, cutoff))) continue;
    if (await deleteExpired(host, record, cutoff)) deleted++;
  }
  if (deleted) host.logger.info({ agent, deleted, days }, "Deleted old sessions");
}

/**
 * Deletes idle sessions that are older than `days`, at start and then every hour, once across all processes.
 *
 * @example
 * const plugins = [retention({ days: 90 })];
 */
export function retention(settings: RetentionSettings): Plugin {
  check.settings("retention", settings, retentionSettings);
  const { days } = settings;
  let host: PluginHost;
  return {
    name: "retention",
    start(started) {
      host = started;
      return host.schedule({ name: "belay:prune", key: "sessions", delayMs: 0 });
    },
    jobs: {
      async "belay:prune"(job) {
        await prune(host, days, job);
        return { againInMs: INTERVAL_MS };
      },
    },
  };
}

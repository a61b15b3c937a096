import { BelayError, type Caller, hasCode, type PluginHost, type ScheduledTurn } from "../../kit.ts";

// A user's follow-ups wait in many sessions, so one file for each user lists them. A place in it is taken, with a
// version check, before the follow-up is stored. So processes that order at the same time cannot pass the limit.

interface Entry {
  id: string;
  sessionId: string;
  /** The turn that ordered it. While that turn lasts, the follow-up may be about to be stored. */
  turnId: string;
}

const PATH = "ledger.json";

const scopeOf = (host: PluginHost, userId = "") => ({ agent: host.name, userId, area: "belay:followUps" });

/** The id of the follow-up that a turn belongs to. The turns of a cron add a dot and their time to it. */
export const followUpIdOf = ({ turnId }: Pick<ScheduledTurn, "turnId">): string => turnId.split(".")[0]!;

/** Replaces the user's entries with what `change` returns, unless that is `undefined`. */
async function update(
  host: PluginHost,
  userId: string | undefined,
  change: (entries: Entry[]) => Promise<Entry[] | undefined>,
): Promise<void> {
  const scope = scopeOf(host, userId);
  for (;;) {
    const stored = await host.store.files.get(scope, PATH);
    const changed = await change(stored ? JSON.parse(new TextDecoder().decode(stored.data)) : []);
    if (!changed) return;
    try {
      const data = new TextEncoder().encode(JSON.stringify(changed));
      await host.store.files.put(scope, PATH, data, { ifVersion: stored?.version ?? null });
      return;
    } catch (error) {
      // A conflict with no new version comes from the fence of a deleted session, and would repeat for ever.
      const wasChanged = (await host.store.files.get(scope, PATH))?.version !== stored?.version;
      if (!hasCode(error, "conflict") || !wasChanged) throw error;
    }
  }
}

/** Leaves out the follow-ups that have run, were cancelled, or were never stored. */
async function liveEntries(host: PluginHost, userId: string | undefined, entries: Entry[]): Promise<Entry[]> {
  const live: Entry[] = [];
  for (const sessionId of new Set(entries.map((entry) => entry.sessionId))) {
    const session = host.session({ userId, sessionId });
    // The status is read first: a turn that had ended by then has stored all its follow-ups.
    const { state, turnId } = await session.status();
    const scheduled = new Set((await session.scheduled()).map(followUpIdOf));
    const isLive = (entry: Entry) => scheduled.has(entry.id) || (state === "running" && entry.turnId === turnId);
    live.push(...entries.filter((entry) => entry.sessionId === sessionId && isLive(entry)));
  }
  return live;
}

/** Takes one of the user's `max` places, or throws. Taking it again changes nothing. */
export function reserve(host: PluginHost, userId: string | undefined, entry: Entry, max: number): Promise<void> {
  return update(host, userId, async (entries) => {
    if (entries.some(({ id }) => id === entry.id)) return undefined;
    const kept = entries.length < max ? entries : await liveEntries(host, userId, entries);
    if (kept.length < max) return [...kept, entry];
    const here = kept.filter(({ sessionId }) => sessionId === entry.sessionId).length;
    const message = `This user has reached the limit of ${max} follow-ups, with ${here} in this conversation.`;
    throw new BelayError("invalid_input", `${message} One must run or be cancelled first.`);
  });
}

/** Frees the place of one follow-up of a session or, without `id`, of all of them. */
export function release(host: PluginHost, { userId, sessionId }: Caller, id?: string): Promise<void> {
  return update(host, userId, async (entries) => {
    const kept = entries.filter((entry) => entry.sessionId !== sessionId || (id !== undefined && entry.id !== id));
    return kept.length < entries.length ? kept : undefined;
  });
}

/** A tool's writes through `host` pass no fence, so a place may have been taken after the user was erased. */
export async function removeIfErased(host: PluginHost, userId = ""): Promise<void> {
  const sessions = await host.store.list({ agent: host.name, userId, limit: 1 });
  if (!sessions.length) await host.store.files.remove(scopeOf(host, userId), PATH);
}

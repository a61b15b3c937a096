import type { FeedbackFilter, FeedbackRecord } from "../../core/admin.ts";
import type { FileScope, Store } from "../../core/store.ts";
import { fingerprint } from "../../session/fingerprint.ts";

// Each rating is in its session's log. A copy is kept as one of the store's files, so that all users' can be listed.

const scopeOf = (agent: string): FileScope => ({ agent, userId: "", area: "belay:feedback" });
const pathOf = (...ids: string[]) => ids.map(fingerprint).join("/");

export async function saveFeedback(store: Store, agent: string, record: Omit<FeedbackRecord, "at">): Promise<void> {
  const path = pathOf(record.userId ?? "", record.sessionId, record.turnId);
  await store.files.put(scopeOf(agent), path, Buffer.from(JSON.stringify(record)));
}

/** Deletes the ratings of one session or, without `sessionId`, of one user. */
export async function deleteFeedback(
  store: Store,
  { agent, userId, sessionId }: { agent: string; userId: string; sessionId?: string },
): Promise<void> {
  const folder = sessionId === undefined ? pathOf(userId) : pathOf(userId, sessionId);
  for (const { path } of await store.files.list(scopeOf(agent), `${folder}/`)) {
    await store.files.remove(scopeOf(agent), path);
  }
}

function matches(record: FeedbackRecord, { tenant, score, before }: FeedbackFilter): boolean {
  if (tenant !== undefined && record.tenant !== tenant) return false;
  if (score !== undefined && record.score !== score) return false;
  return !before || record.at < before.at || record.turnId < (before.turnId ?? "");
}

/** The newest first. `at` is when the file was written. */
export async function listFeedback(store: Store, agent: string, filter: FeedbackFilter): Promise<FeedbackRecord[]> {
  const { userId, before, limit } = filter;
  const files = await store.files.list(scopeOf(agent), userId === undefined ? "" : `${pathOf(userId)}/`);
  const found: FeedbackRecord[] = [];
  for (const { path, modifiedAt } of files.sort((a, b) => b.modifiedAt - a.modifiedAt)) {
    const at = Math.floor(modifiedAt);
    if (before && at > before.at) continue;
    // All ratings of one millisecond are read, since their order depends on their content.
    if (found.length >= limit && at < found.at(-1)!.at) break;
    const file = await store.files.get(scopeOf(agent), path);
    const record: FeedbackRecord | undefined = file && { ...JSON.parse(new TextDecoder().decode(file.data)), at };
    if (record && matches(record, filter)) found.push(record);
  }
  return found.sort((a, b) => b.at - a.at || (a.turnId < b.turnId ? 1 : -1)).slice(0, limit);
}

import { isTaskLive } from "../../core/context.ts";
import { hasCode } from "../../core/errors.ts";
import type { SessionKey } from "../../core/store.ts";
import { emptyControl } from "../../session/control.ts";
import { deleteFeedback } from "../log/feedback-list.ts";
import { deleteImages } from "../log/images.ts";
import { loadControl } from "../log/read.ts";
import type { Runtime } from "../runtime.ts";
import { dropIndexes } from "../search/search-state.ts";
import { noteDeletion } from "../spend/deletion-note.ts";
import { deleteJobsOf } from "../worker/jobs.ts";
import type { AgentScope } from "./scope.ts";

/** Deletes a session, its children, and what plugins keep for them. Calling it again finishes what a crash left. */
export async function deleteSession(scope: AgentScope, key: SessionKey): Promise<void> {
  const { store } = scope.runtime;
  const { agent, userId, sessionId } = key;
  // A child that has not started is known only to its parent's log.
  const { tasks } = await loadControl(store, key).catch((error) => {
    // A session whose log is damaged can still be deleted.
    if (hasCode(error, "store_error")) return emptyControl();
    throw error;
  });
  await noteDeletion(store, key);
  // The parent goes first, so that it cannot start more children.
  await store.delete(key);
  scope.scheduler.forget(key);
  for (const task of tasks) {
    if (isTaskLive(task) && !task.relayed) await deleteSession(scope, { ...key, sessionId: task.sessionId });
  }
  for (;;) {
    const children = await store.list({ agent, userId, parent: sessionId, limit: 100 });
    if (!children.length) break;
    for (const child of children) await deleteSession(scope, child.key);
  }
  await eraseSessionData(scope.runtime, key);
}

/** For a session that has left the store: stops its jobs and its writes, then removes its images, its indexes and what plugins keep for it. */
export async function eraseSessionData(runtime: Runtime, key: SessionKey): Promise<void> {
  const { userId, sessionId } = key;
  const jobIds = await deleteJobsOf(runtime, key);
  await runtime.fences.writesSettled(
    (each) => each.userId === userId && [sessionId, ...jobIds].includes(each.sessionId),
  );
  await deleteImages(runtime.store, key);
  await deleteFeedback(runtime.store, key);
  await dropIndexes(runtime.search, key);
  for (const plugin of runtime.definition.plugins) {
    await plugin.eraseSession?.({ userId: userId || undefined, sessionId });
  }
}

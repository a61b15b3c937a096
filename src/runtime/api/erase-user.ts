import { pause } from "../../lib/abort.ts";
import { unlistUser } from "../credentials/vault.ts";
import { deleteFeedback } from "../log/feedback-list.ts";
import { eraseChats } from "../outbox/chats.ts";
import { eraseFromOutbox } from "../outbox/outbox.ts";
import { dropIndexes } from "../search/search-state.ts";
import { jobsAgent } from "../worker/jobs.ts";
import type { AgentScope } from "./scope.ts";

/** How long other processes get to hear of the erasure and kill the user's commands, before her room is removed. */
const STOP_ELSEWHERE_MS = 500;
const RECENT_SESSIONS = 1000;

/** Stops a user's turns and jobs in every process, and deletes all that is kept for the user. */
export async function eraseUser({ runtime, scheduler }: AgentScope, userId: string): Promise<void> {
  const { store, name } = runtime;

  async function eraseFromStore(): Promise<number> {
    await store.erase(name, userId);
    const stoppedHere = scheduler.forget({ userId });
    await store.erase(jobsAgent(name), userId);
    return stoppedHere;
  }

  // First, so that a message which waits in a chat starts no new session.
  await eraseChats(runtime, userId);
  const sessions = await store.list({ agent: name, userId, limit: RECENT_SESSIONS });
  const running = sessions.filter(({ state }) => state === "running").length;
  // This ends the leases, so from here on nothing of the user's passes a fence.
  const stoppedHere = await eraseFromStore();
  await runtime.fences.writesSettled((key) => key.userId === userId);
  if (running > stoppedHere) await pause(STOP_ELSEWHERE_MS, runtime.closed);
  // A store that has no `passages` leaves its indexes in this process.
  await dropIndexes(runtime.search, { agent: name, userId });
  // A batch that is being embedded is still counted in the user's usage.
  await runtime.search.embedding.settled(userId);
  await runtime.ledger.settled();
  await unlistUser(store, name, userId);
  // A second pass removes the children, jobs and files that were being written during the first.
  await eraseFromStore();
  await deleteFeedback(store, { agent: name, userId });
  await eraseFromOutbox(runtime, userId);
  for (const plugin of runtime.definition.plugins) await plugin.eraseUser?.(userId);
}

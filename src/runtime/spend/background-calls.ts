import type { Caller } from "../../core/context.ts";
import { hasCode } from "../../core/errors.ts";
import type { Usage } from "../../core/usage.ts";
import type { Runtime } from "../runtime.ts";
import { currentFence } from "../worker/fence.ts";

export interface BackgroundCalls {
  countCall(model: string, usage: Usage): void;
  /** Waits until the calls counted so far are stored. */
  stored(): Promise<unknown>;
}

/** The session's tenant. For work that has no session, or has lost it, that of the user's latest session. */
async function tenantOf({ store, name: agent }: Runtime, { userId, sessionId }: Caller): Promise<string | undefined> {
  const session = sessionId === undefined ? undefined : await store.get({ agent, userId: userId ?? "", sessionId });
  if (session || userId === undefined) return session?.tenant;
  const [latest] = await store.list({ agent, userId, limit: 1 });
  return latest?.tenant;
}

/** Counts the model calls that are made for `caller` outside any turn, and so belong to no commit. */
export async function countBackgroundCalls(runtime: Runtime, caller: Caller): Promise<BackgroundCalls> {
  const { ledger } = runtime;
  const payer = { userId: caller.userId ?? "", tenant: await tenantOf(runtime, caller) };
  const fence = currentFence(payer.userId);
  const writes: Promise<void>[] = [];

  /** A job that fails its fence may be an erased user's. */
  async function keepsUser(): Promise<boolean> {
    try {
      await fence?.guard(async () => {});
      return true;
    } catch (error) {
      if (hasCode(error, "conflict")) return false;
      throw error;
    }
  }

  return {
    countCall: (model, usage) => void writes.push(ledger.add([ledger.newRecord(payer, model, usage)], keepsUser)),
    stored: () => Promise.all(writes),
  };
}

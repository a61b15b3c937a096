import type { Caller } from "../../core/context.ts";
import type { SessionRecord, Store } from "../../core/store.ts";
import type { Usage } from "../../core/usage.ts";
import type { Runtime } from "../runtime.ts";
import { currentFence } from "../worker/fence.ts";
import type { Payer } from "./ledger.ts";

export interface BackgroundCalls {
  countCall(model: string, usage: Usage): void;
  /** Waits until the calls counted so far are stored. */
  stored(): Promise<unknown>;
}

async function rootIdOf(store: Store, { key, parent }: SessionRecord): Promise<string> {
  const parentRecord = parent && (await store.get({ ...key, sessionId: parent }));
  return parentRecord ? rootIdOf(store, parentRecord) : key.sessionId;
}

/** Work that has no session, or has lost it, counts toward the tenant of the user's latest session. */
async function findPayer({ store, name: agent }: Runtime, caller: Caller): Promise<Payer> {
  const { userId = "", sessionId } = caller;
  const session = sessionId === undefined ? undefined : await store.get({ agent, userId, sessionId });
  if (session) return { userId, tenant: session.tenant, sessionId: await rootIdOf(store, session) };
  const [latest] = caller.userId === undefined ? [] : await store.list({ agent, userId, limit: 1 });
  return { userId, tenant: latest?.tenant };
}

/** Counts the model calls that are made for `caller` outside any turn, and so belong to no commit. */
export async function countBackgroundCalls(runtime: Runtime, caller: Caller): Promise<BackgroundCalls> {
  const { ledger } = runtime;
  const payer = await findPayer(runtime, caller);
  const lease = currentFence(payer.userId)?.lease;
  const writes: Promise<void>[] = [];

  return {
    countCall: (model, usage) => void writes.push(ledger.add([ledger.newRecord(payer, model, usage)], lease)),
    stored: () => Promise.all(writes),
  };
}

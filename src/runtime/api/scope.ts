import type { SessionIds } from "../../core/agent.ts";
import { type Delivery, keyText, type SessionKey } from "../../core/store.ts";
import type { Definition } from "../../engine/run.ts";
import type { KeyedQueue } from "../../lib/keyed-queue.ts";
import type { TurnSettings } from "../../session/facts.ts";
import type { Runtime } from "../runtime.ts";
import type { Scheduler } from "../worker/scheduler.ts";
import { assertValid, checkIds } from "./validate.ts";

/** What the methods of an agent work with. A variant (`agent.with()`) has its own `definition` and `variant`, and shares the rest. */
export interface AgentScope {
  runtime: Runtime;
  scheduler: Scheduler;
  definition: Definition;
  /** Set for a variant: the settings that are stored with its turns. */
  variant?: NonNullable<TurnSettings["variant"]>;
  /** The caller has passed its input through `onInput` already. */
  isInputGuarded?: boolean;
  /** Stores input in place of `Store.deliver`, for a caller that may write only while it holds a lease. */
  deliver?(delivery: Delivery): Promise<boolean>;
  /** The writes to sessions that have not finished, by `keyText`. See `inSessionOrder`. */
  pendingWrites: KeyedQueue;
}

/** Checks the caller's ids and makes the store's key from them. A missing session id gets a new one. */
export function keyOf({ runtime }: AgentScope, ids: SessionIds): SessionKey {
  assertValid(checkIds, ids);
  return {
    agent: runtime.name,
    userId: ids.userId ?? "",
    sessionId: ids.sessionId ?? `s_${runtime.services.world.unique()}`,
  };
}

/** Runs `work` after this process's earlier writes to the session, so that turns are queued in the order of the calls. */
export function inSessionOrder<T>({ pendingWrites }: AgentScope, key: SessionKey, work: () => Promise<T>): Promise<T> {
  return pendingWrites.run(keyText(key), work);
}

import type { SessionIds } from "../../core/agent.ts";
import { BelayError } from "../../core/errors.ts";
import type { InputRequest } from "../../core/permissions.ts";
import { keyText, type SessionKey } from "../../core/store.ts";
import type { Definition } from "../../engine/run.ts";
import { type Control, pendingRequests } from "../../session/control.ts";
import type { TurnSettings } from "../../session/facts.ts";
import { answerId, encodeItem, type Item } from "../../session/inbox.ts";
import { loadControl, readInbox } from "../log/read.ts";
import type { Runtime } from "../runtime.ts";
import type { Scheduler } from "../worker/scheduler.ts";
import { assertValid, checkIds } from "./validate.ts";

/** An agent or one of its variants, as the way in to its sessions. */
export interface AgentScope {
  runtime: Runtime;
  scheduler: Scheduler;
  definition: Definition;
  /** Set for a variant: what of it is stored with its turns. */
  variant?: NonNullable<TurnSettings["variant"]>;
  /** For each session, the delivery that the next must wait for. */
  pendingWrites: Map<string, Promise<unknown>>;
}

export const closedError = (): BelayError =>
  new BelayError("closed", "The agent is closed. Create a new one to go on.");

export function keyOf({ runtime }: AgentScope, ids: SessionIds): SessionKey {
  assertValid(checkIds, ids);
  return {
    agent: runtime.name,
    userId: ids.userId ?? "",
    sessionId: ids.sessionId ?? `s_${runtime.services.world.unique()}`,
  };
}

/** Runs `work` after the session's earlier deliveries from this process, so that turns keep the order they were asked in. */
export function inSessionOrder<T>({ pendingWrites }: AgentScope, key: SessionKey, work: () => Promise<T>): Promise<T> {
  const id = keyText(key);
  const before = pendingWrites.get(id);
  const result = before ? before.then(work) : work();
  const leave = () => {
    if (pendingWrites.get(id) === place) pendingWrites.delete(id);
  };
  const place: Promise<void> = result.then(leave, leave);
  pendingWrites.set(id, place);
  return result;
}

export function deliver(
  { runtime }: AgentScope,
  key: SessionKey,
  items: Item[],
  options: { untrusted?: boolean; wakeInMs?: number; ifExists?: boolean } = {},
): Promise<boolean> {
  const { untrusted, wakeInMs = 0, ifExists } = options;
  const marked = untrusted ? items.map((item): Item => ({ ...item, untrusted })) : items;
  return runtime.store.deliver({ key, items: marked.map(encodeItem), wakeInMs, ifExists });
}

export interface SessionView {
  control: Control;
  items: Item[];
}

/** The inbox is read first: an item that leaves it is in the log by then. */
export async function loadView({ runtime }: AgentScope, key: SessionKey): Promise<SessionView> {
  const items = await readInbox(runtime.store, key);
  return { items, control: await loadControl(runtime.store, key) };
}

export function unansweredRequests({ control, items }: SessionView): InputRequest[] {
  return pendingRequests(control).filter(({ id }) => !items.some((item) => item.id === answerId(id)));
}

export const notPendingError = (id: string): BelayError =>
  new BelayError(
    "not_found",
    `No request ${JSON.stringify(id)} is pending in this session; it may have been answered already.`,
  );

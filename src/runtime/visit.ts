import { hasCode, messageOf } from "../core/errors.ts";
import { keyText, type Lease } from "../core/store.ts";
import { activeTurn } from "../session/control.ts";
import { createHold, type Hold, type HoldHooks } from "./hold.ts";
import { loadState } from "./log.ts";
import type { Node } from "./node.ts";
import type { RecentStates } from "./recent.ts";
import { type Desk, type Served, serve } from "./serve.ts";

const AFTER_FAILURE_MS = 1000;

export interface VisitHooks extends HoldHooks, Desk {
  recent: RecentStates;
  holding(hold: Hold | undefined): void;
}

/** One lease from start to end: loads the session, serves it, and lets it go. Rejects if the store fails. */
export async function visit(node: Node, lease: Lease, hooks: VisitHooks): Promise<void> {
  const { key } = lease;
  const cacheKey = `${lease.incarnation} ${keyText(key)}`;
  let hold: Hold | undefined;
  let served: Served = { wakeInMs: AFTER_FAILURE_MS };
  try {
    const known = hooks.recent.take(cacheKey);
    const state = await loadState(
      node.store,
      key,
      known && known.control.seq <= lease.head ? known : undefined,
      lease.head,
    );
    hold = createHold(node, lease, state, hooks);
    hooks.holding(hold);
    served = await serve(node, hold, hooks);
    // A wait may last for weeks, so it holds no memory.
    if (!served.dirty && !activeTurn(state.control)) hooks.recent.keep(cacheKey, state);
  } catch (error) {
    const fields = { userId: key.userId, sessionId: key.sessionId };
    if (hasCode(error, "conflict")) node.services.logger.info(fields, error.message);
    else node.services.logger.error(fields, `A session was put aside: ${messageOf(error)}`);
    throw error;
  } finally {
    hooks.holding(undefined);
    hold?.close();
    // If this fails too, the lease expires and the session is due then.
    await node.store.release(lease, { seen: hold?.mailbox.seen ?? -1, wakeInMs: served.wakeInMs }).catch(() => {});
  }
}

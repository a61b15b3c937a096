import { messageOf } from "../../core/errors.ts";
import type { Logger } from "../../core/logger.ts";
import type { Lease, Store } from "../../core/store.ts";

export interface LeaseListener {
  lost(): void;
  /** `askedAt`: the lease now lasts at least `leaseMs` from then. */
  renewed?(arrivals: number, askedAt: number): void;
}

/** Renews all of a process's leases together, three times in each lease's length. */
export interface LeaseRenewer {
  /** Renews the lease until the returned function is called. */
  keep(lease: Lease, listener: LeaseListener): () => void;
}

export function createLeaseRenewer(store: Store, leaseMs: number, logger: Logger, now: () => number): LeaseRenewer {
  const held = new Map<Lease, LeaseListener>();
  let timer: NodeJS.Timeout | undefined;
  let renewing = false;

  async function renew(): Promise<void> {
    if (renewing) return;
    renewing = true;
    const leases = [...held.keys()];
    const askedAt = now();
    try {
      const arrivals = await store.renew(leases, leaseMs);
      for (const [index, lease] of leases.entries()) {
        const count = arrivals[index];
        if (count === undefined) held.get(lease)?.lost();
        else held.get(lease)?.renewed?.(count, askedAt);
      }
    } catch (error) {
      logger.warn({}, `Leases could not be renewed: ${messageOf(error)}`);
    } finally {
      renewing = false;
    }
  }

  return {
    keep(lease, listener) {
      held.set(lease, listener);
      // This timer is also what keeps the process alive while there is work.
      timer ??= setInterval(renew, leaseMs / 3);
      return () => {
        held.delete(lease);
        if (held.size) return;
        clearInterval(timer);
        timer = undefined;
      };
    },
  };
}

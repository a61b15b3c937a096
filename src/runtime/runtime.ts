import type { Embedder } from "../core/indexes.ts";
import type { NotifyTarget } from "../core/outbox.ts";
import type { Quotas } from "../core/quota.ts";
import type { Store } from "../core/store.ts";
import type { Definition, Services } from "../engine/run.ts";
import type { Vault } from "./credentials/vault.ts";
import type { EventBus } from "./events/bus.ts";
import type { SearchState } from "./search/search-state.ts";
import type { Ledger } from "./spend/ledger.ts";
import type { Claims } from "./worker/claims.ts";
import type { Fences } from "./worker/fence.ts";
import type { LeaseRenewer } from "./worker/leases.ts";

/** What one agent in one process shares among its sessions, its variants and its jobs. */
export interface Runtime {
  name: string;
  store: Store;
  services: Services;
  definition: Definition;
  leaseMs: number;
  concurrency: number;
  concurrencyPerUser: number;
  /** Which submitted turns run here: all, none, or only those submitted in this process (`"own"`). */
  worker: boolean | "own";
  quota: Quotas | undefined;
  notify: NotifyTarget[];
  /** Set if the agent has the option `credentials`. */
  vault: Vault | undefined;
  ledger: Ledger;
  search: SearchState;
  /** With it, searches also go by meaning. */
  embedder?: Embedder;
  bus: EventBus;
  claims: Claims;
  leases: LeaseRenewer;
  fences: Fences;
  /** Aborted when `close()` is called. */
  closing: AbortSignal;
  /** Aborted when running work has finished after `close()`, or its time is up. */
  closed: AbortSignal;
  /** Called when this process has scheduled a job, or put a message in the outbox. */
  onJobScheduled(): void;
}

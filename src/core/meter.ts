import type { BelayAgent, SessionIds } from "./agent.ts";
import type { CallRecord } from "./spend.ts";
import type { Usage } from "./usage.ts";

/** What the server needs to know of an agent in order to limit its users, count their spend and sign links. It is not public. */
export interface Meter {
  /** A user's bytes in the store. Absent if the store does not count them. */
  userBytes?(userId: string): Promise<{ queuedBytes: number; storedBytes: number }>;
  /** About how many bytes a fork of the session would store. */
  sessionBytes(ids: SessionIds): Promise<number>;
  /** The session's running and queued turns, and the steering and observed input that is not read yet. */
  backlog(ids: SessionIds): Promise<number>;
  /** The sum of the records of the session's model calls and its children's. Absent if the store keeps none. */
  sessionUsage?(ids: SessionIds): Promise<Usage>;
  /** The tenants in which a user has data. `undefined` if nothing is stored of the user. */
  tenantsOf(userId: string): Promise<string[] | undefined>;
  /** Notes a user's tenant, or `""` for none, for `tenantsOf`. Without `replace`, the first note stays. */
  noteTenant(userId: string, tenant: string, replace: boolean): Promise<void>;
  /** The key that signs links to files. Every node of the store has the same. */
  linkKey(): Promise<Uint8Array>;
  /** Tells `listener` of each model call that this process stores. Returns a function that stops it. */
  onCall(listener: (call: CallRecord) => void): () => void;
}

export const METER = Symbol.for("belay.meter");

/** `undefined` for an agent that was not made by Belay, though it has the same methods. */
export const meterOf = (agent: BelayAgent): Meter | undefined => (agent as { [METER]?: Meter })[METER];

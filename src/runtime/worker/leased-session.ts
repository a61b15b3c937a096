import { isLive } from "../../core/context.ts";
import { type Delivery, keyText, type Lease, type SessionKey } from "../../core/store.ts";
import { interruptsTurn } from "../../session/inbox.ts";
import { createPublisher } from "../events/publisher.ts";
import type { SessionState } from "../log/read.ts";
import type { Runtime } from "../runtime.ts";
import { createInboxReader, type InboxReader } from "./inbox-reader.ts";
import { createJournal, leaseLostError, type SessionJournal } from "./journal.ts";

/** Why a running turn was stopped from outside. */
export const INTERRUPTED = new DOMException("The turn was interrupted.", "AbortError");
export const SHUT_DOWN = new DOMException("The agent was closed.", "AbortError");

/** A session while this process has its lease. */
export interface LeasedSession {
  readonly key: SessionKey;
  readonly id: string;
  readonly journal: SessionJournal;
  readonly inbox: InboxReader;
  /** Aborted once nothing more can be committed. */
  readonly broken: AbortSignal;
  /** Leases that have expired with no progress since. */
  crashes: number;
  running?: { turnId: string; controller: AbortController };
  /** Waits for `other`, unless something new comes to the inbox or the lease is lost first. */
  waitForInboxOr(other: Promise<void>): Promise<void>;
  /** Ends that wait. */
  wake(): void;
  /** There may be something new in the inbox. */
  noteArrival(arrivals?: number): void;
  /** Makes the current turn's children run here, with its caller's variant and locals. */
  claimChildren(): void;
  /** The lease is gone. */
  lose(): void;
  close(): void;
}

export interface LeasedSessionHooks {
  /** When the lease was asked for. */
  askedAt: number;
  schedule(key: SessionKey): void;
  progressed(): void;
}

export function createLeasedSession(
  runtime: Runtime,
  lease: Lease,
  state: SessionState,
  hooks: LeasedSessionHooks,
): LeasedSession {
  const { key } = lease;
  const { control } = state;
  const { claims } = runtime;
  const id = keyText(key);
  const broken = new AbortController();
  let endWait: (() => void) | undefined;
  let renewedAt = hooks.askedAt;
  const claim = () => control.turn && claims.get(id, control.turn.id);
  // The turn's own sends are committed before its stop, so the claim is still there when they are made.
  const runsChildrenHere = () => claim() !== undefined || runtime.worker === "own";

  const inbox = createInboxReader(runtime.store, lease, () => {
    const { running } = session;
    if (running && interruptsTurn(inbox.items, running.turnId)) running.controller.abort(INTERRUPTED);
    endWait?.();
  });

  function noteArrival(arrivals?: number): void {
    inbox.expect(arrivals);
    // Between turns the holder reads the inbox by itself. A read that fails is made again at the next step.
    if (inbox.stale && (session.running || endWait)) inbox.refresh().catch(() => {});
  }

  function waitForInboxOr(other: Promise<void>): Promise<void> {
    return new Promise<void>((resolve, reject) => {
      endWait = resolve;
      other.then(resolve, reject);
      if (inbox.hasNewItems || broken.signal.aborted) resolve();
      else noteArrival(0);
    }).finally(() => {
      endWait = undefined;
    });
  }

  function renewed(arrivals: number, askedAt: number): void {
    renewedAt = Math.max(renewedAt, askedAt);
    noteArrival(arrivals);
  }

  /** A commit does not lengthen the lease, and a tool must not start under one that another process may be taking. */
  async function confirm(): Promise<boolean> {
    const { world } = runtime.services;
    for (let oldest = runtime.leaseMs / 2; world.now() - renewedAt >= oldest; oldest = runtime.leaseMs) {
      const askedAt = world.now();
      const [arrivals] = await runtime.store.renew([lease], runtime.leaseMs);
      if (arrivals === undefined) return false;
      renewed(arrivals, askedAt);
    }
    return true;
  }

  /** With `sent`, only those that it reached: the state is ahead of the log, and may know of children not yet made. */
  function claimChildren(sent?: Delivery[]): void {
    if (!runsChildrenHere()) return;
    const { definition = runtime.definition, locals, awaited } = claim() ?? {};
    for (const task of control.tasks) {
      const child = { ...key, sessionId: task.sessionId };
      if (!isLive(task) || task.status === "suspended" || claims.get(keyText(child), task.id)) continue;
      if (sent && !sent.some((delivery) => delivery.key.sessionId === task.sessionId)) continue;
      if (task.turnId !== control.turn?.id && runtime.worker !== "own") continue;
      const waitedFor = awaited && control.turn?.calls.some((call) => call.awaits?.taskId === task.id);
      claims.add({ key: child, turnId: task.id, definition, locals, awaited: waitedFor, delivered: true });
      hooks.schedule(child);
    }
  }

  function dispatch(sent: Delivery[]): void {
    claimChildren(sent);
    for (const delivery of sent) {
      if (delivery.key.agent === key.agent) hooks.schedule(delivery.key);
      else runtime.onJobScheduled();
    }
  }

  const publisher = createPublisher(runtime, lease, control);
  const journal = createJournal(runtime, lease, state, {
    publisher,
    broken,
    confirm,
    consumed: inbox.consumed,
    childDelayMs: () => (runsChildrenHere() ? runtime.leaseMs : 0),
    committed({ arrivals, sent, progress }) {
      noteArrival(arrivals);
      if (sent.length) dispatch(sent);
      if (!progress || !session.crashes) return;
      session.crashes = 0;
      hooks.progressed();
    },
  });
  broken.signal.addEventListener("abort", () => {
    session.running?.controller.abort(broken.signal.reason);
    endWait?.();
  });
  const lose = () => broken.abort(leaseLostError());
  const stopRenewing = runtime.leases.keep(lease, { lost: lose, renewed });

  const session: LeasedSession = {
    key,
    id,
    journal,
    inbox,
    broken: broken.signal,
    crashes: lease.crashes,
    noteArrival,
    waitForInboxOr,
    wake: () => endWait?.(),
    lose,
    claimChildren,
    close() {
      stopRenewing();
      publisher.close();
    },
  };
  return session;
}

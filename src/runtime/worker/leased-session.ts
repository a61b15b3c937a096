import { isLive } from "../../core/context.ts";
import { type Delivery, keyText, type Lease, type SessionKey } from "../../core/store.ts";
import { interruptsTurn } from "../../session/inbox.ts";
import { createAnnouncer } from "../events/publisher.ts";
import type { SessionState } from "../log/read.ts";
import type { Node } from "../runtime.ts";
import { createMailbox, type Mailbox } from "./inbox-reader.ts";
import { createJournal, leaseLost, type SessionJournal } from "./journal.ts";

/** Why a running turn was stopped from outside. */
export const INTERRUPTED = new DOMException("The turn was interrupted.", "AbortError");
export const SHUT_DOWN = new DOMException("The agent was closed.", "AbortError");

/** A session while this process has its lease. */
export interface Hold {
  readonly key: SessionKey;
  readonly id: string;
  readonly journal: SessionJournal;
  readonly mailbox: Mailbox;
  /** Aborted once nothing more can be committed. */
  readonly broken: AbortSignal;
  /** Leases that have expired with no progress since. */
  crashes: number;
  running?: { turnId: string; controller: AbortController };
  /** Waits for `other`, unless something new comes to the inbox or the lease is lost first. */
  newsOr(other: Promise<void>): Promise<void>;
  /** Ends that wait. */
  rouse(): void;
  /** There may be something new in the inbox. */
  poke(arrivals?: number): void;
  /** Makes the current turn's children run here, with its caller's variant and locals. */
  adoptChildren(): void;
  /** The lease is gone. */
  lose(): void;
  close(): void;
}

export interface HoldHooks {
  /** When the lease was asked for. */
  askedAt: number;
  kick(key: SessionKey): void;
  progressed(): void;
}

export function createHold(node: Node, lease: Lease, state: SessionState, hooks: HoldHooks): Hold {
  const { key } = lease;
  const { control } = state;
  const { claims } = node;
  const id = keyText(key);
  const broken = new AbortController();
  let wake: (() => void) | undefined;
  let renewedAt = hooks.askedAt;
  const claim = () => control.turn && claims.get(id, control.turn.id);
  // The turn's own sends are committed before its stop, so the claim is still there when they are made.
  const adopts = () => claim() !== undefined || node.worker === "own";

  const mailbox = createMailbox(node.store, lease, () => {
    const { running } = hold;
    if (running && interruptsTurn(mailbox.items, running.turnId)) running.controller.abort(INTERRUPTED);
    wake?.();
  });

  function poke(arrivals?: number): void {
    mailbox.expect(arrivals);
    // Between turns the holder reads the inbox by itself. A read that fails is made again at the next step.
    if (mailbox.stale && (hold.running || wake)) mailbox.refresh().catch(() => {});
  }

  function newsOr(other: Promise<void>): Promise<void> {
    return new Promise<void>((resolve, reject) => {
      wake = resolve;
      other.then(resolve, reject);
      if (mailbox.hasNews || broken.signal.aborted) resolve();
      else poke(0);
    }).finally(() => {
      wake = undefined;
    });
  }

  function renewed(arrivals: number, askedAt: number): void {
    renewedAt = Math.max(renewedAt, askedAt);
    poke(arrivals);
  }

  /** A commit does not lengthen the lease, and a tool must not start under one that another process may be taking. */
  async function confirm(): Promise<boolean> {
    const { world } = node.services;
    for (let oldest = node.leaseMs / 2; world.now() - renewedAt >= oldest; oldest = node.leaseMs) {
      const askedAt = world.now();
      const [arrivals] = await node.store.renew([lease], node.leaseMs);
      if (arrivals === undefined) return false;
      renewed(arrivals, askedAt);
    }
    return true;
  }

  /** With `sent`, only those that it reached: the state is ahead of the log, and may know of children not yet made. */
  function adoptChildren(sent?: Delivery[]): void {
    if (!adopts()) return;
    const { definition = node.definition, locals, awaited } = claim() ?? {};
    for (const task of control.tasks) {
      const child = { ...key, sessionId: task.sessionId };
      if (!isLive(task) || task.status === "suspended" || claims.get(keyText(child), task.id)) continue;
      if (sent && !sent.some((delivery) => delivery.key.sessionId === task.sessionId)) continue;
      if (task.turnId !== control.turn?.id && node.worker !== "own") continue;
      const waitedFor = awaited && control.turn?.calls.some((call) => call.awaits?.taskId === task.id);
      claims.add({ key: child, turnId: task.id, definition, locals, awaited: waitedFor, delivered: true });
      hooks.kick(child);
    }
  }

  function dispatch(sent: Delivery[]): void {
    adoptChildren(sent);
    for (const delivery of sent) {
      if (delivery.key.agent === key.agent) hooks.kick(delivery.key);
      else node.onJobOrdered();
    }
  }

  const announcer = createAnnouncer(node, lease, control);
  const journal = createJournal(node, lease, state, {
    announcer,
    broken,
    confirm,
    consumed: mailbox.consumed,
    childDelayMs: () => (adopts() ? node.leaseMs : 0),
    committed({ arrivals, sent, progress }) {
      poke(arrivals);
      if (sent.length) dispatch(sent);
      if (!progress || !hold.crashes) return;
      hold.crashes = 0;
      hooks.progressed();
    },
  });
  broken.signal.addEventListener("abort", () => {
    hold.running?.controller.abort(broken.signal.reason);
    wake?.();
  });
  const lose = () => broken.abort(leaseLost());
  const stopRenewing = node.leases.keep(lease, { lost: lose, renewed });

  const hold: Hold = {
    key,
    id,
    journal,
    mailbox,
    broken: broken.signal,
    crashes: lease.crashes,
    poke,
    newsOr,
    rouse: () => wake?.(),
    lose,
    adoptChildren,
    close() {
      stopRenewing();
      announcer.close();
    },
  };
  return hold;
}

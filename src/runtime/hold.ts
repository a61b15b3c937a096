import { type Delivery, keyText, type Lease, type SessionKey } from "../core/store.ts";
import { isLive } from "../session/control.ts";
import { interruptsTurn } from "../session/inbox.ts";
import { createAnnouncer } from "./announcer.ts";
import { createJournal, leaseLost, type SessionJournal } from "./journal.ts";
import type { SessionState } from "./log.ts";
import { createMailbox, type Mailbox } from "./mailbox.ts";
import type { Node } from "./node.ts";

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
  /** Set while the turn waits for news. */
  wake?: () => void;
  /** There may be something new in the inbox. */
  poke(arrivals?: number): void;
  /** Makes the current turn's children run here, with its caller's variant and locals. */
  adoptChildren(): void;
  /** The lease is gone. */
  lose(): void;
  close(): void;
}

export interface HoldHooks {
  kick(key: SessionKey): void;
  progressed(): void;
}

export function createHold(node: Node, lease: Lease, state: SessionState, hooks: HoldHooks): Hold {
  const { key } = lease;
  const { control } = state;
  const { claims } = node;
  const id = keyText(key);
  const broken = new AbortController();
  const claim = () => control.turn && claims.get(id, control.turn.id);
  // The turn's own sends are committed before its stop, so the claim is still there when they are made.
  const adopts = () => claim() !== undefined || node.worker === "own";

  const mailbox = createMailbox(node.store, lease, () => {
    const { running } = hold;
    if (running && interruptsTurn(mailbox.items, running.turnId)) running.controller.abort(INTERRUPTED);
    hold.wake?.();
  });

  function poke(arrivals?: number): void {
    mailbox.expect(arrivals);
    // Between turns the holder reads the inbox by itself. A read that fails is made again at the next step.
    if (mailbox.stale && hold.running) mailbox.refresh().catch(() => {});
  }

  function adoptChildren(): void {
    if (!adopts()) return;
    const { definition = node.definition, locals, awaited } = claim() ?? {};
    for (const task of control.tasks) {
      const child = { ...key, sessionId: task.sessionId };
      if (!isLive(task) || task.status === "suspended" || claims.get(keyText(child), task.id)) continue;
      if (task.turnId !== control.turn?.id && node.worker !== "own") continue;
      const waitedFor = awaited && control.turn?.calls.some((call) => call.awaits?.taskId === task.id);
      claims.add({ key: child, turnId: task.id, definition, locals, awaited: waitedFor, delivered: true });
      hooks.kick(child);
    }
  }

  function dispatch(sent: Delivery[]): void {
    adoptChildren();
    for (const delivery of sent) {
      if (delivery.key.agent === key.agent) hooks.kick(delivery.key);
      else node.onJobOrdered();
    }
  }

  const announcer = createAnnouncer(node, lease, control);
  const journal = createJournal(node, lease, state, {
    announcer,
    broken,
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
  broken.signal.addEventListener("abort", () => hold.running?.controller.abort(broken.signal.reason));
  const lose = () => broken.abort(leaseLost());
  const stopRenewing = node.leases.keep(lease, { lost: lose, renewed: poke });

  const hold: Hold = {
    key,
    id,
    journal,
    mailbox,
    broken: broken.signal,
    crashes: lease.crashes,
    poke,
    lose,
    adoptChildren,
    close() {
      stopRenewing();
      announcer.close();
    },
  };
  return hold;
}

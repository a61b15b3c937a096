import { keyText, type SessionKey, type Signal } from "../../core/store.ts";
import type { Node } from "../runtime.ts";
import { type Admission, createAdmission } from "./admission.ts";
import { createErrands } from "./exclusive-tasks.ts";
import { type Hold, INTERRUPTED, SHUT_DOWN } from "./leased-session.ts";
import { type Finder, startFinder } from "./poller.ts";
import { createVisit, type Office, type Visit, type VisitEnd } from "./process-session.ts";
import { createSlots } from "./slots.ts";
import { createRecentStates } from "./state-cache.ts";
import { createRetries } from "./store-retries.ts";

/** Decides which sessions this process holds, and when. */
export interface Scheduler extends Pick<Admission, "own" | "abandon"> {
  start(): Promise<void>;
  /** The session has something new. It runs here if this process has a claim on it, or is a worker. */
  kick(key: SessionKey): void;
  /**
   * Applies what needs no turn, unless a turn or another process holds the session and will. If the turn `stopping`
   * runs here, it waits for that turn's stop too.
   */
  tidy(key: SessionKey, stopping?: string): Promise<void>;
  /** Runs `work` under the session's lease, once no turn is running. */
  errand(key: SessionKey, work: (hold: Hold) => Promise<void>): Promise<void>;
  /** Interrupts a turn at once if it is running here. */
  interruptHere(key: SessionKey, turnId: string): boolean;
  /** Stops at once what runs here of a deleted session, or of an erased user's. */
  forget(whose: { userId: string; sessionId?: string }): void;
  onSignal(signal: Signal): void;
  /** Resolves when nothing runs here and no direct call waits. */
  drained(): Promise<void>;
  checkDrained(): void;
  /** Aborts what is left. */
  stop(): Promise<void>;
}

export function createScheduler(node: Node): Scheduler {
  const { claims } = node;
  const visits = new Map<string, { visit: Visit; done: Promise<void> }>();
  const backlog = new Map<string, { key: SessionKey; started: ((done?: Promise<void>) => void)[] }>();
  const slots = createSlots(node.concurrency, () => queueMicrotask(takeBacklog));
  const [admission, errands, retries] = [createAdmission(node), createErrands(), createRetries(node.leaseMs)];
  const office: Office = { admission, errands, retries, recent: createRecentStates(), kick };
  let finder: Finder | undefined;
  let onDrained: (() => void) | undefined;

  const isWanted = (id: string) => errands.has(id) || claims.of(id).length > 0;
  const hasCaller = (id: string) => errands.has(id) || claims.isAwaited(id);

  function takeBacklog(): void {
    for (const [id, { key }] of backlog) {
      if (!slots.free() || node.closing.aborted) return;
      open(key, id, true);
    }
    finder?.look();
  }

  /** Runs the session when a slot is free. It takes no lease till then, so that another worker may be quicker. */
  function offer(key: SessionKey): Promise<void> {
    const id = keyText(key);
    if (visits.has(id)) open(key, id);
    if (visits.has(id) || node.closing.aborted) return Promise.resolve();
    if (slots.free()) return open(key, id, true).done;
    if (!backlog.has(id)) backlog.set(id, { key, started: [] });
    return new Promise((resolve) => backlog.get(id)!.started.push(resolve));
  }

  function kick(key: SessionKey): void {
    const id = keyText(key);
    if (node.closed.aborted) return;
    if (visits.has(id) || hasCaller(id)) open(key, id);
    else if (node.worker || isWanted(id)) void offer(key);
  }

  function open(key: SessionKey, id: string, seated = false): { visit: Visit; done: Promise<void> } {
    const current = visits.get(id);
    current?.visit.poke();
    if (current) return current;

    retries.cancel(id);
    const seat = slots.seat();
    if (seated) seat.tryTake();
    const visit = createVisit(node, key, seat, office);
    const opened = { visit, done: visit.run().then(() => follow(key, id, visit.end())) };
    visits.set(id, opened);
    for (const started of backlog.get(id)?.started ?? []) started(opened.done);
    backlog.delete(id);
    return opened;
  }

  function follow(key: SessionKey, id: string, { again, turnedAway, held, untidied }: VisitEnd): void {
    visits.delete(id);
    const tidied = () => {
      for (const resolve of untidied) resolve();
    };
    if (again && untidied.length && !node.closed.aborted) return void open(key, id).visit.tidied().then(tidied);
    if (again) kick(key);
    else if (turnedAway) void offer(key);
    else if (isWanted(id) && !node.closed.aborted) {
      retries.later(id, { blocked: held, keepAlive: hasCaller(id) }, () => isWanted(id) && kick(key));
    }
    tidied();
    checkDrained();
  }

  function checkDrained(): void {
    if (onDrained && !visits.size && !claims.all().some(({ awaited }) => awaited)) onDrained();
  }

  return {
    kick,
    checkDrained,
    own: admission.own,
    abandon: admission.abandon,
    async start() {
      if (node.worker !== true) return;
      const { name: agent, concurrency } = node;
      const everyMs = Math.min(250, node.leaseMs / 4);
      finder = await startFinder(node, { agent, concurrency, everyMs, room: slots.free, run: offer });
    },
    async tidy(key, stopping) {
      if (!node.closed.aborted) await open(key, keyText(key)).visit.tidied(stopping);
    },
    errand(key, work) {
      const done = errands.add(keyText(key), work);
      kick(key);
      return done;
    },
    interruptHere(key, turnId) {
      const running = visits.get(keyText(key))?.visit.hold?.running;
      if (running?.turnId === turnId) running.controller.abort(INTERRUPTED);
      return running?.turnId === turnId;
    },
    forget({ userId, sessionId }) {
      for (const { visit } of visits.values()) {
        const { hold } = visit;
        if (hold?.key.userId === userId && (sessionId ?? hold.key.sessionId) === hold.key.sessionId) hold.lose();
      }
    },
    onSignal(signal) {
      if (signal.type === "published") return;
      const visit = signal.type === "changed" ? visits.get(keyText(signal.key))?.visit : undefined;
      if (visit?.hold) return visit.rereadSoon();
      if (signal.type === "missed") for (const each of visits.values()) each.visit.rereadSoon();
      finder?.look();
    },
    drained() {
      for (const { started } of backlog.values()) for (const resolve of started) resolve();
      backlog.clear();
      finder?.stop().catch(() => {});
      return new Promise((resolve) => {
        onDrained = resolve;
        checkDrained();
      });
    },
    async stop() {
      retries.stop();
      for (const { visit } of visits.values()) visit.hold?.running?.controller.abort(SHUT_DOWN);
      await Promise.all([...visits.values()].map(({ done }) => done));
      await finder?.stop();
      errands.fail(node.closed.reason);
      office.recent.clear();
    },
  };
}

import { keyText, type SessionKey, type Signal } from "../core/store.ts";
import type { Seat } from "./drive.ts";
import { type Finder, startFinder } from "./finder.ts";
import { type Hold, INTERRUPTED, SHUT_DOWN } from "./hold.ts";
import type { Node } from "./node.ts";
import { createRecentStates } from "./recent.ts";
import { createSlots } from "./slots.ts";
import { visit } from "./visit.ts";

/** How often a session that is wanted here, but held or blocked elsewhere, is tried again. */
const RETRY_MS = 100;
/** The store also signals this process's own commits, so a held session's inbox is read at most this often. */
const REREAD_MS = 25;
const OFFERS_REMEMBERED = 1000;

interface Errand {
  key: SessionKey;
  run(hold: Hold): Promise<void>;
  resolve(): void;
  reject(error: unknown): void;
}

interface Visit {
  hold?: Hold;
  again: boolean;
  reread?: NodeJS.Timeout;
  /** Called when the inbox has been tidied: before a turn runs, or at the end. */
  tidied: (() => void)[];
  done: Promise<void>;
}

/** Decides which sessions this process holds, and when. */
export interface Scheduler {
  start(): Promise<void>;
  /** The session has something new. It runs here if this process has a claim on it, or is a worker. */
  kick(key: SessionKey): void;
  /** Applies what needs no turn, unless a turn or another process holds the session and will. */
  tidy(key: SessionKey): Promise<void>;
  /** Runs `work` under the session's lease, once no turn is running. */
  errand(key: SessionKey, work: (hold: Hold) => Promise<void>): Promise<void>;
  /** Interrupts a turn at once if it is running here. */
  interruptHere(key: SessionKey, turnId: string): boolean;
  /** For `worker: "own"`: later turns of this session and its children are this process's business. */
  own(key: SessionKey): void;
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
  const { store, claims, services, leaseMs } = node;
  const visits = new Map<string, Visit>();
  const backlog = new Map<string, { key: SessionKey; started: ((done?: Promise<void>) => void)[] }>();
  const errands = new Map<string, Errand[]>();
  const retries = new Map<string, NodeJS.Timeout>();
  const offered = new Map<string, number>();
  const owned = new Set<string>();
  const recent = createRecentStates();
  const slots = createSlots(node.concurrency, () => queueMicrotask(takeBacklog));
  let finder: Finder | undefined;
  let suspect: string | undefined;
  let onDrained: (() => void) | undefined;

  const isWanted = (id: string) => errands.has(id) || claims.of(id).length > 0;
  const isAwaited = (id: string) => claims.of(id).some(({ awaited }) => awaited);

  function takeBacklog(): void {
    for (const [id, { key }] of backlog) {
      if (!slots.free() || node.closing.aborted) return;
      if (visits.has(id)) continue;
      open(key, id, slots.tryTake());
    }
    finder?.look();
  }

  /** Runs the session when a slot is free. It takes no lease till then, so that another worker may be quicker. */
  function offer(key: SessionKey): Promise<void> {
    const id = keyText(key);
    if (visits.has(id)) open(key, id);
    if (visits.has(id) || node.closing.aborted) return Promise.resolve();
    if (slots.tryTake()) return open(key, id, true).done;
    if (!backlog.has(id)) backlog.set(id, { key, started: [] });
    return new Promise((resolve) => backlog.get(id)!.started.push(resolve));
  }

  function kick(key: SessionKey): void {
    const id = keyText(key);
    if (node.closed.aborted) return;
    if (visits.has(id) || isAwaited(id) || errands.has(id)) open(key, id);
    else if (node.worker || isWanted(id)) void offer(key);
  }

  function open(key: SessionKey, id: string, seated = false): Visit {
    let current = visits.get(id);
    if (current) {
      current.again = true;
      current.hold?.poke();
      return current;
    }
    clearTimeout(retries.get(id));
    retries.delete(id);
    current = { again: false, tidied: [], done: Promise.resolve() };
    visits.set(id, current);
    current.done = attend(key, id, current, seated);
    for (const started of backlog.get(id)?.started ?? []) started(current.done);
    backlog.delete(id);
    return current;
  }

  function mayRun(hold: Hold, claimed: boolean): boolean {
    if (node.closed.aborted || (node.closing.aborted && !isAwaited(hold.id))) return false;
    const root = hold.journal.control.heritage?.lineage.rootSessionId ?? hold.key.sessionId;
    return claimed || node.worker === true || owned.has(keyText({ ...hold.key, sessionId: root }));
  }

  function isAbandoned(itemId: string): boolean {
    const now = services.world.now();
    if (offered.size >= OFFERS_REMEMBERED) offered.delete(offered.keys().next().value!);
    if (!offered.has(itemId)) offered.set(itemId, now);
    return now - offered.get(itemId)! >= leaseMs;
  }

  function takeErrands(id: string): Errand[] {
    const taken = errands.get(id) ?? [];
    errands.delete(id);
    return taken;
  }

  async function attend(key: SessionKey, id: string, current: Visit, seated: boolean): Promise<void> {
    let over = false;
    let turnedAway = false;
    const tidied = () => {
      for (const resolve of current.tidied.splice(0)) resolve();
    };
    const cleared = () => {
      if (suspect === id) suspect = undefined;
    };
    const seat: Seat = {
      leave() {
        if (seated) slots.give();
        seated = false;
      },
      async take() {
        if (seated) return;
        await slots.take();
        if (seated || over) slots.give();
        else seated = true;
      },
    };

    try {
      const delivered = claims.of(id).filter((claim) => claim.delivered);
      const lease = await store.acquire(key, leaseMs);
      if (lease) {
        await visit(node, lease, {
          recent,
          seat,
          kick,
          isAbandoned,
          progressed: cleared,
          holding(hold) {
            // A holder reads whatever has arrived, so only what it had no time for needs another visit.
            current.again = !hold && !!current.hold?.mailbox.stale;
            current.hold = hold;
          },
          async admit(hold, claimed) {
            tidied();
            if (!mayRun(hold, claimed)) return { wakeInMs: 0 };
            // Turns that have died twice run one at a time, so that a bad one does not get its neighbours failed.
            if (hold.crashes && hold.journal.control.attempts) {
              suspect ??= id;
              if (suspect !== id) return { wakeInMs: RETRY_MS };
            }
            seated ||= slots.tryTake();
            turnedAway = !seated && !isAwaited(id);
            if (turnedAway) return { wakeInMs: 0 };
            await seat.take();
            return true;
          },
          async runErrands(hold) {
            for (const { run, resolve, reject } of takeErrands(id)) await run(hold).then(resolve, reject);
          },
        });
      } else if (isWanted(id) && !(await store.get(key))) {
        for (const claim of delivered) claims.end(claim, { elsewhere: true });
        for (const { resolve } of takeErrands(id)) resolve();
      }
    } catch (error) {
      for (const claim of claims.of(id)) if (claim.direct && claim.delivered) claims.end(claim, { error });
      for (const { reject } of takeErrands(id)) reject(error);
      current.again = false;
    }

    over = true;
    clearTimeout(current.reread);
    visits.delete(id);
    cleared();
    seat.leave();
    if (current.again && current.tidied.length && !node.closed.aborted)
      open(key, id).tidied.push(...current.tidied.splice(0));
    else if (current.again || turnedAway) kick(key);
    else if (isWanted(id) && !node.closed.aborted) retryLater(key, id);
    tidied();
    checkDrained();
  }

  function retryLater(key: SessionKey, id: string): void {
    const timer = setTimeout(() => {
      retries.delete(id);
      if (isWanted(id)) kick(key);
    }, RETRY_MS);
    retries.set(id, isAwaited(id) || errands.has(id) ? timer : timer.unref());
  }

  function checkDrained(): void {
    if (onDrained && !visits.size && !claims.all().some(({ awaited }) => awaited)) onDrained();
  }

  function rereadSoon(current: Visit): void {
    current.reread ??= setTimeout(() => {
      current.reread = undefined;
      current.hold?.poke();
    }, REREAD_MS);
  }

  return {
    kick,
    checkDrained,
    async start() {
      if (node.worker !== true) return;
      const everyMs = Math.min(250, leaseMs / 4);
      finder = await startFinder(node, {
        agent: node.name,
        concurrency: node.concurrency,
        everyMs,
        room: slots.free,
        run: offer,
      });
    },
    tidy(key) {
      if (node.closed.aborted) return Promise.resolve();
      const current = open(key, keyText(key));
      return current.hold?.running ? Promise.resolve() : new Promise((resolve) => current.tidied.push(resolve));
    },
    errand(key, run) {
      const id = keyText(key);
      return new Promise((resolve, reject) => {
        errands.set(id, [...(errands.get(id) ?? []), { key, run, resolve, reject }]);
        kick(key);
      });
    },
    interruptHere(key, turnId) {
      const running = visits.get(keyText(key))?.hold?.running;
      if (running?.turnId === turnId) running.controller.abort(INTERRUPTED);
      return running?.turnId === turnId;
    },
    own(key) {
      if (node.worker === "own") owned.add(keyText(key));
    },
    forget({ userId, sessionId }) {
      for (const { hold } of visits.values()) {
        if (hold?.key.userId === userId && (sessionId ?? hold.key.sessionId) === hold.key.sessionId) hold.lose();
      }
    },
    onSignal(signal) {
      if (signal.type === "published") return;
      const current = signal.type === "changed" ? visits.get(keyText(signal.key)) : undefined;
      if (current?.hold) return rereadSoon(current);
      if (signal.type === "missed") for (const each of visits.values()) rereadSoon(each);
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
      for (const timer of retries.values()) clearTimeout(timer);
      for (const { hold } of visits.values()) hold?.running?.controller.abort(SHUT_DOWN);
      await Promise.all([...visits.values()].map(({ done }) => done));
      await finder?.stop();
      for (const id of [...errands.keys()]) for (const { reject } of takeErrands(id)) reject(node.closed.reason);
      recent.clear();
    },
  };
}

import { hasCode, messageOf } from "../../core/errors.ts";
import { keyText, type Lease, type SessionKey } from "../../core/store.ts";
import { activeTurn } from "../../session/control.ts";
import { loadState } from "../log/read.ts";
import type { Node } from "../runtime.ts";
import type { Admission } from "./admission.ts";
import type { Errands } from "./exclusive-tasks.ts";
import { createHold, type Hold } from "./leased-session.ts";
import { type Desk, serve } from "./run-actions.ts";
import type { Seat } from "./slots.ts";
import type { RecentStates } from "./state-cache.ts";
import type { Retries } from "./store-retries.ts";

/** The store also signals this process's own commits, so a held session's inbox is read at most this often. */
const REREAD_MS = 25;

/** What all of a process's visits share. */
export interface Office {
  admission: Admission;
  errands: Errands;
  retries: Retries;
  recent: RecentStates;
  kick(key: SessionKey): void;
}

export interface VisitEnd {
  /** Something came that it had no time for. */
  again: boolean;
  /** A turn was ready, and no slot was free. */
  turnedAway: boolean;
  /** It had the lease. */
  held: boolean;
  /** Those who still wait for `tidied`. */
  untidied: (() => void)[];
}

/** One try for a session's lease, and all that is done under it. */
export interface Visit {
  readonly hold: Hold | undefined;
  /** Never rejects: a failure goes to those who wait here, and to the log. */
  run(): Promise<void>;
  end(): VisitEnd;
  /** The session has something new. */
  poke(): void;
  rereadSoon(): void;
  /** Resolves once all that needs no turn is applied, or at once if a turn other than `stopping` is in the way. */
  tidied(stopping?: string): Promise<void>;
}

export function createVisit(node: Node, key: SessionKey, seat: Seat, office: Office): Visit {
  const { store, claims, services } = node;
  const { admission, errands, retries, recent } = office;
  const id = keyText(key);
  const untidied: (() => void)[] = [];
  let hold: Hold | undefined;
  let reread: NodeJS.Timeout | undefined;
  let [again, held, turnedAway, onErrand] = [false, false, false, false];

  function tidied(): void {
    for (const resolve of untidied.splice(0)) resolve();
  }

  const desk: Desk = {
    seat,
    isAbandoned: admission.isAbandoned,
    tidied,
    admit(hold, claimed) {
      const refusal = admission.refusal(hold, claimed);
      turnedAway = !refusal && !seat.tryTake() && !claims.isAwaited(id);
      return turnedAway ? { wakeInMs: 0 } : refusal;
    },
    async runErrands(hold) {
      if (!errands.has(id)) return;
      onErrand = true;
      tidied();
      await errands.run(hold);
      onErrand = false;
    },
  };

  function fail(error: unknown): void {
    const fields = { userId: key.userId, sessionId: key.sessionId };
    const lost = hasCode(error, "conflict");
    if (lost) services.logger.info(fields, error.message);
    else services.logger.error(fields, `A session was put aside: ${messageOf(error)}`);
    for (const claim of claims.of(id)) {
      // A lost lease breaks off only the turn that ran under it. Calls behind that one can still have their time.
      const affected = !lost || claim.turnId === hold?.journal.control.turn?.id;
      if (claim.direct && claim.delivered && affected) claims.end(claim, { error });
    }
    if (!lost) errands.fail(error, id);
  }

  async function holdAndServe(lease: Lease, askedAt: number): Promise<void> {
    const cacheKey = `${lease.incarnation} ${id}`;
    let wakeInMs: number | undefined;
    try {
      const known = recent.take(cacheKey);
      const state = await loadState(
        store,
        key,
        known && known.control.seq <= lease.head ? known : undefined,
        lease.head,
      );
      hold = createHold(node, lease, state, { askedAt, kick: office.kick, progressed: () => admission.acquit(id) });
      const served = await serve(node, hold, desk);
      wakeInMs = served.wakeInMs;
      // A holder reads whatever has arrived, so only what it had no time for needs another visit.
      again = hold.mailbox.stale;
      retries.succeeded(id);
      // A wait may last for weeks, so it holds no memory.
      if (!served.dirty && !activeTurn(state.control)) recent.keep(cacheKey, state);
    } catch (error) {
      again = hasCode(error, "conflict") && again;
      wakeInMs = retries.failed(id);
      fail(error);
    }
    // What was there from the start counts as seen even if it could not be read, or the session would be due at once.
    const seen = Math.max(lease.arrivals, hold?.mailbox.seen ?? 0);
    hold?.close();
    hold = undefined;
    // If this fails too, the lease expires and the session is due then.
    await store.release(lease, { seen, wakeInMs }).catch(() => {});
  }

  async function attend(): Promise<void> {
    const delivered = claims.of(id).filter((claim) => claim.delivered);
    const wanted = delivered.length > 0 || errands.has(id);
    const askedAt = services.world.now();
    const lease = await store.acquire(key, node.leaseMs);
    held = lease !== undefined;
    if (lease) return holdAndServe(lease, askedAt);
    if (!wanted || (await store.get(key))) return;
    for (const claim of delivered) claims.end(claim, { elsewhere: true });
    errands.skip(id);
  }

  return {
    get hold() {
      return hold;
    },
    run: () =>
      attend().catch((error) => {
        again = false;
        retries.failed(id);
        fail(error);
      }),
    end() {
      clearTimeout(reread);
      admission.acquit(id);
      seat.leave();
      return { again, turnedAway, held, untidied };
    },
    poke() {
      again = true;
      hold?.poke();
    },
    rereadSoon() {
      reread ??= setTimeout(() => {
        reread = undefined;
        hold?.poke();
      }, REREAD_MS);
    },
    async tidied(stopping) {
      const running = hold?.running;
      if (onErrand || (running && running.turnId !== stopping)) return;
      hold?.rouse();
      await new Promise<void>((done) => untidied.push(done));
    },
  };
}

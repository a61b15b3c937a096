import { StepPromise } from "./step-promise.ts";
import type { Round, StepScheduler } from "./step-scheduler.ts";

/** One use of `flow.waitFor`. */
interface Waiter {
  promise: StepPromise<unknown>;
  resolve(value: unknown): void;
  isSettled: boolean;
  /** The round in which it began, unless the code has used it again in a later one. */
  round?: Round;
}

/**
 * Gives `flow.waitFor` for one signal name. A wait that has lost a race is still an open step, and can take a signal. That
 * signal goes to the next wait that the code listens to, which needs no step of its own. Nothing more is stored: the code
 * gets its outcomes in the same order in every run, so every run decides the same.
 */
export function createSignalWaits(steps: StepScheduler, name: string): (until?: number) => StepPromise<unknown> {
  const waiters = new Set<Waiter>();
  /** Signals that steps have taken and the code has not been given. */
  const unheard: unknown[] = [];
  let openSteps = 0;

  function settle(waiter: Waiter, value: unknown): void {
    waiter.isSettled = true;
    waiters.delete(waiter);
    waiter.resolve(value);
  }

  /** A wait inside an `async` function cannot see its race. It may have lost once a step that began with it has ended. */
  function mayHaveLost({ round, promise }: Waiter): boolean {
    const hasWinner = round?.finished.some((step) => step.kind !== "signal" || step.name !== name);
    return hasWinner === true && promise.isOnlyInFunctions();
  }

  /** In the order in which they get signals. Those that may have lost come last, the newest first. */
  function listening(): Waiter[] {
    for (const waiter of waiters) if (waiter.promise.isAbandoned()) waiters.delete(waiter);
    const all = [...waiters];
    return [...all.filter((waiter) => !mayHaveLost(waiter)), ...all.filter(mayHaveLost).reverse()];
  }

  function openStep(owner: Waiter, until?: number): void {
    openSteps++;
    void steps.add({ kind: "signal", name, until }).then((value) => {
      openSteps--;
      const hasTimedOut = value === undefined;
      const current = listening();
      const isListening = current.includes(owner);
      const givesWay = isListening && mayHaveLost(owner) && current[0] !== owner;
      if (hasTimedOut || (!unheard.length && isListening && !givesWay)) settle(owner, value);
      else unheard.push(value);
      // It may not have lost after all, so it must still time out.
      if (!hasTimedOut && givesWay && until !== undefined) openStep(owner, until);
      serveWaiters();
    });
  }

  function giveUnheard(): void {
    const [first] = listening();
    if (first && unheard.length) settle(first, unheard.shift());
    serveWaiters();
  }

  function serveWaiters(): void {
    const current = listening();
    // One at a time, or two waits of one race could each get a signal.
    if (current.length && unheard.length) steps.deliverLater(giveUnheard);
    for (const waiter of current.slice(unheard.length + openSteps)) openStep(waiter);
  }

  return (until) => {
    let resolve!: Waiter["resolve"];
    const value = new Promise((settleValue) => {
      resolve = settleValue;
    });
    const round = steps.currentRound();
    const waiter: Waiter = { promise: new StepPromise(value, listen), resolve, isSettled: false, round };
    function listen(): void {
      if (waiter.isSettled) return;
      if (steps.currentRound() !== round) waiter.round = undefined;
      waiters.add(waiter);
      serveWaiters();
    }
    if (until !== undefined) openStep(waiter, until);
    listen();
    return waiter.promise;
  };
}

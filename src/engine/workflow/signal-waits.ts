import { StepPromise } from "./step-promise.ts";
import type { StepScheduler } from "./step-scheduler.ts";

/** One use of `flow.waitFor`. */
interface Waiter {
  promise: StepPromise<unknown>;
  resolve(value: unknown): void;
  isSettled: boolean;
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

  function listening(): Waiter[] {
    for (const waiter of waiters) if (waiter.promise.isAbandoned()) waiters.delete(waiter);
    return [...waiters];
  }

  function openStep(owner: Waiter, until?: number): void {
    openSteps++;
    void steps.add({ kind: "signal", name, until }).then((value) => {
      openSteps--;
      const hasTimedOut = value === undefined;
      if (hasTimedOut || (!unheard.length && listening().includes(owner))) settle(owner, value);
      else unheard.push(value);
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
    const waiter: Waiter = { promise: new StepPromise(value, listen), resolve, isSettled: false };
    function listen(): void {
      if (waiter.isSettled) return;
      waiters.add(waiter);
      serveWaiters();
    }
    if (until !== undefined) openStep(waiter, until);
    listen();
    return waiter.promise;
  };
}

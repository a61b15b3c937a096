import type { StepEndFact } from "../../session/facts.ts";

/** Hands a workflow's code the outcomes that it has asked for, in the order in which their steps first finished. */
export interface OutcomeQueue<Receiver> {
  /** Asks for the outcome of a step. Returns whether the step has finished already. */
  expect(id: string, receiver: Receiver): boolean;
  /** The earliest outcome that has been asked for and not yet taken. */
  take(): { outcome: StepEndFact; receiver: Receiver } | undefined;
  /** Whether `take` would give an outcome. */
  canTake(): boolean;
  /** Whether the step has finished. */
  has(id: string): boolean;
}

/** `finished` gives the workflow's outcomes from the log. That list only grows. */
export function createOutcomeQueue<Receiver>(finished: () => readonly StepEndFact[]): OutcomeQueue<Receiver> {
  const positions = new Map<string, number>();
  const receivers = new Map<string, Receiver>();
  /** Positions in `finished()`, the latest first. */
  const ready: number[] = [];
  let isSorted = true;
  let seen = 0;

  function markReady(position: number): void {
    ready.push(position);
    isSorted = false;
  }

  function readNewOutcomes(): void {
    for (const outcomes = finished(); seen < outcomes.length; seen++) {
      const { id } = outcomes[seen]!;
      positions.set(id, seen);
      if (receivers.has(id)) markReady(seen);
    }
  }

  return {
    expect(id, receiver) {
      readNewOutcomes();
      receivers.set(id, receiver);
      if (positions.has(id)) markReady(positions.get(id)!);
      return positions.has(id);
    },
    take() {
      readNewOutcomes();
      if (!isSorted) ready.sort((a, b) => b - a);
      isSorted = true;
      if (!ready.length) return undefined;
      const outcome = finished()[ready.pop()!]!;
      const receiver = receivers.get(outcome.id)!;
      receivers.delete(outcome.id);
      return { outcome, receiver };
    },
    canTake() {
      readNewOutcomes();
      return ready.length > 0;
    },
    has(id) {
      readNewOutcomes();
      return positions.has(id);
    },
  };
}

import { copyJson } from "../../core/json.ts";
import type { OpenCall } from "../../session/control.ts";
import type { StepEndFact } from "../../session/facts.ts";
import { fingerprint } from "../../session/fingerprint.ts";
import { closeStep, startListening } from "../../session/signals.ts";
import { dropOpenSteps } from "../../session/stop.ts";
import { WAIT } from "../tools/attempt.ts";
import { isWaiting } from "../tools/waiting.ts";
import { createOutcomeQueue } from "./outcome-queue.ts";
import { errorOf, type Step, type StepScope } from "./step.ts";

/** Later steps wait their turn. Each open step is in every checkpoint, so there must not be thousands. */
const MAX_RUNNING_STEPS = 256;

/** What the code does between one outcome and the next. The contenders of a race usually begin in one round. */
export interface Round {
  /** The steps that began in this round, and whose outcomes the code has been given. */
  finished: Pick<Step, "kind" | "name">[];
}

interface Receiver extends Pick<Step, "onArgsChanged"> {
  round: Round;
  resolve(value: unknown): void;
  reject(error: unknown): void;
  /** Turns the stored value into what the code gets. */
  convert?(value: unknown): Promise<unknown>;
}

async function giveOutcome(receiver: Receiver, { value, error, changedArgs }: StepEndFact): Promise<void> {
  try {
    if (changedArgs) receiver.onArgsChanged?.(copyJson(changedArgs));
    if (error) throw errorOf(error);
    const copy = value === undefined ? undefined : copyJson(value);
    receiver.resolve(receiver.convert ? await receiver.convert(copy) : copy);
  } catch (thrown) {
    receiver.reject(thrown);
  }
}

/** The steps that one run of a workflow's code has asked for. Nothing happens to them until its driver says so. */
export interface StepScheduler {
  /** Gives the step's stored outcome, or else queues the step. */
  add(step: Step, convert?: Receiver["convert"]): Promise<unknown>;
  /** Keeps the workflow in this process until `work` has settled. */
  whileBusy<T>(work: Promise<T>): Promise<T>;
  /** Starts the queued steps that `mayStart` allows, and forgets the others. Returns whether it started any. */
  startQueued(mayStart: (step: Step, isOpen: boolean) => boolean): boolean;
  /** Goes on with the steps whose answer or child has come. Returns whether there were any. */
  resumeWaiting(): boolean;
  /** Gives the code its next outcome, once that is committed. Returns whether there was one. */
  deliverNext(): Promise<boolean>;
  /** Has `deliverNext` call `deliver`, ahead of any outcome. */
  deliverLater(deliver: () => void): void;
  canDeliver(): boolean;
  currentRound(): Round;
  /** The steps that wait for a time, a signal, an answer or a child. */
  waiting(): OpenCall[];
  /** Whether a step is running. */
  isRunning(): boolean;
  /** Whether work that was passed to `whileBusy` has not settled. */
  isBusy(): boolean;
}

export interface SchedulerHooks {
  /** Something has been queued, or has finished. */
  onChange(): void;
  /** The engine or the store failed. A step's own error is its outcome. */
  onFailure(error: unknown): void;
  /** A step's outcome is about to be committed. */
  beforeCommit(): void;
}

export function createStepScheduler(scope: StepScope, hooks: SchedulerHooks): StepScheduler {
  const { run, parent } = scope;
  const { journal } = run;
  const callId = parent.step?.callId ?? parent.id;
  const outcomes = createOutcomeQueue<Receiver>(() => journal.outcomes.get(parent.id) ?? []);
  const countsByName = new Map<string, number>();
  const queued = new Map<string, Step>();
  const waiting = new Map<OpenCall, Step>();
  const deliveries = new Set<() => void>();
  let round: Round = { finished: [] };
  let running = 0;
  let busy = 0;

  const findOpen = (id: string) => journal.control.turn!.calls.find((call) => call.id === id);

  /** Steps are matched by kind, name and order among their like, so other steps can be added or removed. */
  function nextId({ kind, name }: Step): string {
    const key = `${kind} ${name}`;
    const count = countsByName.get(key) ?? 0;
    countsByName.set(key, count + 1);
    return `${callId}_${fingerprint([parent.id, key, count])}`;
  }

  function open(id: string, { kind, name, args, until }: Step): OpenCall {
    const nested = parent.step && { parentId: parent.id };
    journal.append({ type: "step", status: "started", callId, ...nested, id, kind, name, args, until });
    const call = findOpen(id)!;
    if (kind === "signal") journal.apply({ send: startListening(journal.control, run.sessionId, call) });
    return call;
  }

  async function execute(call: OpenCall, step: Step): Promise<void> {
    const mayStartChild = ({ step: other }: OpenCall) =>
      other?.parentId === parent.id && ["agent", "call"].includes(other.kind);
    const siblings = journal.control.turn!.calls.filter(mayStartChild);
    const outcome = await step.execute!({ ...scope, calls: siblings }, call);
    run.signal.throwIfAborted();
    if (outcome === WAIT) {
      waiting.set(call, step);
      return;
    }
    hooks.beforeCommit();
    if (call.workflow) journal.apply(dropOpenSteps(journal.control, call));
    journal.apply(closeStep(journal.control, call, outcome));
    await journal.flush();
  }

  function start(call: OpenCall, step: Step): void {
    if (!step.execute || isWaiting(run, call)) {
      waiting.set(call, step);
      return;
    }
    running++;
    execute(call, step)
      .catch(hooks.onFailure)
      .finally(() => {
        running--;
        hooks.onChange();
      });
  }

  function stillWaiting(): OpenCall[] {
    for (const call of waiting.keys()) if (outcomes.has(call.id)) waiting.delete(call);
    return [...waiting.keys()];
  }

  return {
    add: (step, convert) =>
      new Promise((resolve, reject) => {
        const id = nextId(step);
        const receiver = { round, resolve, reject, convert, onArgsChanged: step.onArgsChanged };
        if (!outcomes.expect(id, receiver)) queued.set(id, step);
        hooks.onChange();
      }),
    whileBusy(work) {
      busy++;
      return work.finally(() => {
        busy--;
        hooks.onChange();
      });
    },
    startQueued(mayStart) {
      const batch: [OpenCall, Step][] = [];
      let room = MAX_RUNNING_STEPS - running;
      for (const [id, step] of queued) {
        if (room <= 0) break;
        queued.delete(id);
        const call = findOpen(id);
        if (outcomes.has(id) || !mayStart(step, call !== undefined)) continue;
        batch.push([call ?? open(id, step), step]);
        if (step.execute) room--;
      }
      // All are open before any starts, so that children which start together share the budget.
      for (const [call, step] of batch) start(call, step);
      return batch.length > 0;
    },
    resumeWaiting() {
      const ready = stillWaiting().filter((call) => !isWaiting(run, call));
      for (const call of ready) {
        const step = waiting.get(call)!;
        waiting.delete(call);
        start(call, step);
      }
      return ready.length > 0;
    },
    async deliverNext() {
      const [deliver] = deliveries;
      if (deliver) {
        deliveries.delete(deliver);
        round = { finished: [] };
        deliver();
        return true;
      }
      const next = outcomes.take();
      if (!next) return false;
      await journal.flush();
      const { outcome, receiver } = next;
      receiver.round.finished.push(outcome);
      round = { finished: [] };
      await giveOutcome(receiver, outcome);
      return true;
    },
    deliverLater(deliver) {
      deliveries.add(deliver);
      hooks.onChange();
    },
    canDeliver: () => deliveries.size > 0 || outcomes.canTake(),
    currentRound: () => round,
    waiting: stillWaiting,
    isRunning: () => running > 0,
    isBusy: () => busy > 0,
  };
}

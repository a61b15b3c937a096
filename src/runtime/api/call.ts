import type { CallOptions } from "../../core/agent.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import type { AgentEvent, Reply } from "../../core/event.ts";
import type { Input } from "../../core/message.ts";
import { keyText, type SessionKey } from "../../core/store.ts";
import { activeTurn } from "../../session/control.ts";
import { eventsOf } from "../../session/events.ts";
import { answerItem, type Item, interruptItem } from "../../session/inbox.ts";
import { acceptInput, isEmptyInput } from "../../session/input.ts";
import { createEventQueue } from "../events/event-queue.ts";
import { replyOrThrow, waitForStop } from "../events/wait.ts";
import type { Claim, ClaimOutcome } from "../worker/claims.ts";
import {
  type AgentScope,
  deliver,
  inSessionOrder,
  keyOf,
  loadView,
  notPendingError,
  unansweredRequests,
} from "./enqueue.ts";
import { acceptAnswer, assertValid, checkCall, settingsOf } from "./validate.ts";

interface DirectCall {
  key: SessionKey;
  turnId: string;
  /** Rejects if the turn could not be taken, or its run broke off. */
  outcome: Promise<Extract<ClaimOutcome, { stop: unknown }>>;
  interrupt(): Promise<void>;
}

async function continuation(
  scope: AgentScope,
  call: DirectCall,
  input: Input,
  answers: NonNullable<CallOptions["answers"]>,
): Promise<Item[]> {
  const view = await loadView(scope, call.key);
  const pending = unansweredRequests(view);
  const items = Object.entries(answers).map(([id, answer]) => {
    const request = pending.find((each) => each.id === id);
    if (!request) throw notPendingError(id);
    return answerItem(id, acceptAnswer(request, answer));
  });
  const turn = activeTurn(view.control);
  if (turn?.status !== "suspended" || scope.runtime.claims.get(keyText(call.key), turn.id)?.direct) {
    throw new BelayError("not_found", "This session has no suspended turn to continue. Answer with session.respond().");
  }
  call.turnId = turn.id;
  const { unique } = scope.runtime.services.world;
  if (!isEmptyInput(input)) items.push({ id: `turn_${unique()}`, type: "steer", input });
  return [...items, { id: `resume:${unique()}`, type: "resume", turnId: turn.id, direct: true }];
}

/** Puts the turn in the inbox like any other, with a claim that makes it run here. Throws on bad input. */
function startCall(
  scope: AgentScope,
  given: Input,
  options: CallOptions,
  onEvent?: (event: AgentEvent) => void,
): DirectCall {
  const { runtime, scheduler } = scope;
  runtime.closing.throwIfAborted();
  assertValid(checkCall, options);
  const input = acceptInput(given);
  const { signal, untrusted, answers = {} } = options;
  signal?.throwIfAborted();

  const key = keyOf(scope, options);
  let settle!: (outcome: ClaimOutcome) => void;
  const settled = new Promise<ClaimOutcome>((resolve) => {
    settle = resolve;
  });
  const call = { key, turnId: `turn_${runtime.services.world.unique()}` } as DirectCall;
  const { definition } = scope;
  const { locals, output } = options;
  let claim: Claim = {
    key,
    turnId: call.turnId,
    definition,
    locals,
    output,
    direct: true,
    awaited: true,
    delivered: false,
    onEvent,
    settle,
  };
  // At once, so that a `close()` straight after this call waits for it.
  runtime.claims.add(claim);

  let itemId = call.turnId;
  const accepted = inSessionOrder(scope, key, async () => {
    const continues = Object.keys(answers).length > 0;
    const items: Item[] = continues
      ? await continuation(scope, call, input, answers)
      : [
          {
            id: call.turnId,
            type: "turn",
            input,
            settings: await settingsOf(input, options, scope.variant),
            direct: true,
          },
        ];
    if (continues) {
      itemId = items.at(-1)!.id;
      const provisional = claim;
      claim = { ...claim, turnId: call.turnId };
      runtime.claims.add(claim);
      runtime.claims.end(provisional);
    }
    // Other workers need not wake unless this process dies first.
    if (!(await deliver(scope, key, items, { untrusted, wakeInMs: runtime.leaseMs })))
      throw notPendingError(Object.keys(answers).join(", "));
    claim.delivered = true;
    scheduler.own(key);
    scheduler.schedule(key);
  });

  async function interrupt(): Promise<void> {
    await accepted;
    if (runtime.claims.get(keyText(key), call.turnId) !== claim || scheduler.interruptIfRunning(key, call.turnId))
      return;
    await deliver(scope, key, [interruptItem(call.turnId, runtime.services.world.unique())]);
    // It may be far back in the queue, and the caller should not have to wait for that.
    await scheduler.applyInbox(key);
    if (scheduler.interruptIfRunning(key, call.turnId)) return;
    runtime.claims.end(claim, { error: signal?.reason ?? new DOMException("The turn was interrupted.", "AbortError") });
  }
  call.interrupt = () => interrupt().catch((error) => runtime.claims.end(claim, { error }));

  async function outcome(): DirectCall["outcome"] {
    signal?.addEventListener("abort", call.interrupt);
    try {
      await accepted;
      const result = await settled;
      if ("error" in result) throw result.error;
      if ("stop" in result) return result;
      const stop = await waitForStop(runtime, key, call.turnId, signal);
      const { turnId } = call;
      for (const body of eventsOf({ seq: 0, at: 0, turnId, facts: [stop] }, key.sessionId))
        onEvent?.({ ...body, sessionId: key.sessionId, turnId });
      return { stop, result: {} };
    } catch (error) {
      // Its item may still be in the inbox, where the next call would wait a whole lease for it.
      scheduler.abandon(itemId);
      throw error;
    } finally {
      signal?.removeEventListener("abort", call.interrupt);
      runtime.claims.end(claim);
    }
  }
  call.outcome = outcome();
  return call;
}

export async function callDirectly(
  scope: AgentScope,
  input: Input,
  options: CallOptions = {},
): Promise<Reply<unknown>> {
  const call = startCall(scope, input, options);
  const { stop, result } = await call.outcome;
  if (stop.status === "interrupted") options.signal?.throwIfAborted();
  if (result.error) throw result.error;
  const reply = replyOrThrow(stop, call.key, call.turnId);
  if (reply.status === "completed" && result.output !== undefined) reply.output = result.output;
  return reply;
}

export function streamDirectly(scope: AgentScope, input: Input, options: CallOptions = {}): AsyncIterable<AgentEvent> {
  let call: DirectCall | undefined;
  let ended = false;

  function onEvent(event: AgentEvent): void {
    if (ended) return;
    ended = event.type === "agent_end";
    queue.push(event);
  }

  function fail(error: unknown): void {
    const abortedFirst = !call && options?.signal?.aborted && error === options.signal.reason;
    if (call || abortedFirst) {
      const { sessionId } = call?.key ?? keyOf(scope, options);
      const ids = { sessionId, turnId: call?.turnId ?? `turn_${scope.runtime.services.world.unique()}` };
      const code = error instanceof BelayError ? error.code : "turn_failed";
      if (options.signal?.aborted) onEvent({ type: "agent_end", status: "interrupted", ...ids });
      else onEvent({ type: "agent_end", status: "failed", error: { code, message: messageOf(error) }, ...ids });
    }
    // With no turn there is no event to carry the error.
    queue.end(call || abortedFirst ? undefined : error);
  }

  const queue = createEventQueue(
    () => {
      try {
        call = startCall(scope, input, options, onEvent);
        call.outcome.then(() => queue.end(), fail);
      } catch (error) {
        fail(error);
      }
    },
    async () => {
      if (!ended) await call?.interrupt();
      await call?.outcome.catch(() => {});
    },
  );
  return queue.iterator;
}

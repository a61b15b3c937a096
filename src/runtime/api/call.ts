import type { CallOptions } from "../../core/agent.ts";
import { BelayError, messageOf } from "../../core/errors.ts";
import type { AgentEvent, Reply } from "../../core/event.ts";
import type { Input, InputWithFiles } from "../../core/message.ts";
import { keyText, type SessionKey } from "../../core/store.ts";
import { createEventQueue } from "../../lib/event-queue.ts";
import { activeTurn } from "../../session/control.ts";
import { eventsOf } from "../../session/events.ts";
import { type Item, interruptItem } from "../../session/inbox.ts";
import { acceptInputWithFiles, isEmptyInput } from "../../session/input.ts";
import { replyOrThrow, waitForStop } from "../events/wait.ts";
import { loadView } from "../log/views.ts";
import type { Claim, ClaimOutcome } from "../worker/claims.ts";
import { acceptAnswerItem } from "./answers.ts";
import { readAttachments } from "./attachments.ts";
import { deliver, enqueue, notPendingError } from "./enqueue.ts";
import { type AgentScope, inSessionOrder, keyOf } from "./scope.ts";
import { assertValid, checkCall, identityOf, settingsOf } from "./validate.ts";

type TurnStop = Extract<ClaimOutcome, { stop: unknown }>;

/** A turn that runs in this process while its caller waits. */
interface DirectCall {
  key: SessionKey;
  /** The turn's id. A call with `answers` changes it to the id of the suspended turn, once that has been read. */
  readonly turnId: string;
  /** Rejects if the turn could not be stored, or if its run failed before a stop was recorded. */
  outcome: Promise<TurnStop>;
  interrupt(): Promise<void>;
}

/** The inbox items of one direct call, and the turn that they start or continue. */
interface CallItems {
  turnId: string;
  items: Item[];
}

async function newTurnItems(scope: AgentScope, turnId: string, input: Input, options: CallOptions): Promise<CallItems> {
  const settings = await settingsOf(input, options, scope.variant);
  return { turnId, items: [{ id: turnId, type: "turn", input, settings, direct: true }] };
}

/** For `call(input, { answers })`: the answers, then the input as steering, then a resume of the suspended turn. */
async function continuationItems(
  scope: AgentScope,
  key: SessionKey,
  input: Input,
  options: CallOptions,
): Promise<CallItems> {
  const { runtime } = scope;
  const view = await loadView(runtime.store, key);
  const items: Item[] = [];
  for (const [requestId, answer] of Object.entries(options.answers ?? {})) {
    items.push(await acceptAnswerItem(scope, key, view, { requestId, answer }));
  }
  const turn = activeTurn(view.control);
  if (turn?.status !== "suspended" || runtime.claims.get(keyText(key), turn.id)?.direct) {
    throw new BelayError("not_found", "This session has no suspended turn to continue. Answer with session.respond().");
  }
  const { unique } = runtime.services.world;
  if (!isEmptyInput(input)) items.push({ id: `turn_${unique()}`, type: "steer", input, identity: identityOf(options) });
  items.push({ id: `resume:${unique()}`, type: "resume", turnId: turn.id, direct: true });
  return { turnId: turn.id, items };
}

/** Interrupts the claimed turn, whether it is running or still queued. */
async function interruptCall(scope: AgentScope, claim: Claim, signal: AbortSignal | undefined): Promise<void> {
  const { runtime, scheduler } = scope;
  const { key, turnId } = claim;
  const hasEnded = runtime.claims.get(keyText(key), turnId) !== claim;
  if (hasEnded || scheduler.interruptIfRunning(key, turnId)) return;

  await deliver(scope, key, [interruptItem(turnId, runtime.services.world.unique())]);
  await scheduler.applyInbox(key);
  if (scheduler.interruptIfRunning(key, turnId)) return;
  // The turn is queued behind others. The caller should not have to wait for them.
  runtime.claims.end(claim, { error: signal?.reason ?? new DOMException("The turn was interrupted.", "AbortError") });
}

/** For a turn that another process ended: reads its stop from the log, and gives the caller the stop's events. */
async function readStopFromLog(
  { runtime }: AgentScope,
  { key, turnId, onEvent }: Claim,
  signal: AbortSignal | undefined,
): Promise<TurnStop> {
  const stop = await waitForStop(runtime, key, turnId, signal);
  for (const body of eventsOf({ seq: 0, at: 0, turnId, facts: [stop] }, key.sessionId)) {
    onEvent?.({ ...body, sessionId: key.sessionId, turnId });
  }
  return { stop, result: {} };
}

/** Puts the turn in the inbox like any other, with a claim that makes it run in this process. Throws on bad input. */
function startCall(
  scope: AgentScope,
  given: InputWithFiles,
  options: CallOptions,
  onEvent?: Claim["onEvent"],
): DirectCall {
  const { runtime, scheduler, definition } = scope;
  runtime.closing.throwIfAborted();
  assertValid(checkCall, options);
  const accepted = acceptInputWithFiles(given);
  const { signal, untrusted, locals, output, answers = {} } = options;
  signal?.throwIfAborted();

  const key = keyOf(scope, options);
  let settle!: (outcome: ClaimOutcome) => void;
  const settled = new Promise<ClaimOutcome>((resolve) => {
    settle = resolve;
  });
  let claim: Claim = {
    key,
    turnId: `turn_${runtime.services.world.unique()}`,
    definition,
    locals,
    output,
    direct: true,
    awaited: true,
    delivered: false,
    onEvent,
    settle,
  };
  // Added before anything is awaited, so that a `close()` straight after this call waits for it.
  runtime.claims.add(claim);
  /** The inbox item that starts or resumes the turn. */
  let itemId = claim.turnId;

  function moveClaimTo(turnId: string): void {
    const provisional = claim;
    claim = { ...provisional, turnId };
    // In this order, so that `close()` never sees the call without a claim.
    runtime.claims.add(claim);
    runtime.claims.end(provisional);
  }

  const enqueued = inSessionOrder(scope, key, async () => {
    const { input, saveFiles } = await readAttachments(scope, key, accepted);
    const answerIds = Object.keys(answers);
    const { turnId, items } = answerIds.length
      ? await continuationItems(scope, key, input, options)
      : await newTurnItems(scope, claim.turnId, input, options);
    itemId = items.at(-1)!.id;
    if (turnId !== claim.turnId) moveClaimTo(turnId);
    const stored = await enqueue(scope, { key, items, saveFiles, claim, untrusted, auth: options.auth });
    if (!stored) throw notPendingError(answerIds.join(", "));
  });

  async function interrupt(): Promise<void> {
    try {
      await enqueued;
      await interruptCall(scope, claim, signal);
    } catch (error) {
      runtime.claims.end(claim, { error });
    }
  }

  async function waitForOutcome(): Promise<TurnStop> {
    signal?.addEventListener("abort", interrupt);
    try {
      await enqueued;
      const outcome = await settled;
      if ("error" in outcome) throw outcome.error;
      if ("stop" in outcome) return outcome;
      return await readStopFromLog(scope, claim, signal);
    } catch (error) {
      // The item may still be in the inbox, where it would block the next call for a whole lease.
      scheduler.abandon(itemId);
      throw error;
    } finally {
      signal?.removeEventListener("abort", interrupt);
      runtime.claims.end(claim);
    }
  }

  return {
    key,
    get turnId() {
      return claim.turnId;
    },
    outcome: waitForOutcome(),
    interrupt,
  };
}

/** `agent.call()`. */
export async function callDirectly(
  scope: AgentScope,
  input: InputWithFiles,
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

/** The events of a direct call. The turn starts at the first read, and is interrupted if the reader stops early. */
export function streamDirectly(
  scope: AgentScope,
  input: InputWithFiles,
  options: CallOptions = {},
): AsyncIterable<AgentEvent> {
  let call: DirectCall | undefined;
  let ended = false;

  function onEvent(event: AgentEvent): void {
    if (ended) return;
    ended = event.type === "agent_end";
    queue.push(event);
  }

  function fail(error: unknown): void {
    const abortedBeforeStart = options?.signal?.aborted && error === options.signal.reason;
    if (!call && !abortedBeforeStart) {
      // No turn was started, so there is no event to carry the error. The iterator throws it.
      queue.end(error);
      return;
    }
    const { sessionId } = call?.key ?? keyOf(scope, options);
    const ids = { sessionId, turnId: call?.turnId ?? `turn_${scope.runtime.services.world.unique()}` };
    const code = error instanceof BelayError ? error.code : "turn_failed";
    if (options.signal?.aborted) onEvent({ type: "agent_end", status: "interrupted", ...ids });
    else onEvent({ type: "agent_end", status: "failed", error: { code, message: messageOf(error) }, ...ids });
    queue.end();
  }

  const queue = createEventQueue<AgentEvent>({
    onFirstRead() {
      try {
        call = startCall(scope, input, options, onEvent);
        call.outcome.then(() => queue.end(), fail);
      } catch (error) {
        fail(error);
      }
    },
    async onEarlyReturn() {
      if (!ended) await call?.interrupt();
      await call?.outcome.catch(() => {});
    },
  });
  return queue.iterator;
}

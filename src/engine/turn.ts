import { BelayError, messageOf } from "../core/errors.ts";
import type { Reply } from "../core/event.ts";
import { type Json, toJson } from "../core/json.ts";
import type { Input } from "../core/message.ts";
import { publicValues } from "../core/names.ts";
import { unlessAborted } from "../lib/abort.ts";
import { blockingRequests } from "../session/control.ts";
import type { OriginRecord } from "../session/facts.ts";
import { isLeftToPerson } from "../session/handoff.ts";
import { acceptInput, isEmptyInput, toMessages } from "../session/input.ts";
import { restoreAttachmentsOf } from "../session/restore-attachments.ts";
import { sentMarksOf } from "../session/sent-marks.ts";
import type { Ending } from "../session/stop.ts";
import { createRun } from "./create-run.ts";
import { loop } from "./loop.ts";
import { hasHook, runMiddleware } from "./middleware.ts";
import { guardOutput } from "./model/guard-output.ts";
import type { Definition, Journal, Run, TurnHost, World } from "./run.ts";

function toTurnError(cause: unknown): BelayError {
  try {
    if (cause instanceof BelayError && typeof cause.code === "string") return cause;
  } catch {
    // Users' code can throw anything, such as an error whose getters throw. The turn must still end.
  }
  return new BelayError("turn_failed", `The turn failed: ${messageOf(cause)}`, { cause });
}

/** How a run ended. With no `ending` the turn is not over, and this process releases its lease. */
export interface RunResult {
  ending?: Ending;
  /** The run was aborted before its input was logged. */
  unopened?: true;
  /** For a caller in this process: the output after its schema's transforms, and the error with its cause. */
  output?: unknown;
  error?: BelayError;
}

/** Thrown through `onAgent` when the turn leaves this process. Catching it changes nothing. Plugins read its name. */
class TurnReleased extends Error {
  override readonly name = "Released";
  override readonly message = "The turn waits or moves to another process, and will come through again.";
}

/** A journal that ignores writes once the run is over, since an aborted run's code may still be running. */
function fenceJournal(journal: Journal, signal: AbortSignal, hasReturned: () => boolean): Journal {
  const isOver = () => hasReturned() || signal.aborted;
  const unlessOver =
    <T>(action: (value: T) => void) =>
    (value: T) => {
      if (!isOver()) action(value);
    };
  return {
    control: journal.control,
    context: journal.context,
    outcomes: journal.outcomes,
    now: journal.now,
    append(fact) {
      // An interrupt itself adds the usage of the call that it ends.
      const isLate = fact.type === "usage" ? hasReturned() : isOver();
      if (!isLate) journal.append(fact);
    },
    apply: unlessOver(journal.apply),
    schedule: unlessOver(journal.schedule),
    // A call is paid for even if it ends late.
    countCall: journal.countCall,
    live: unlessOver(journal.live),
    flush: (options) => (isOver() ? Promise.reject(new TurnReleased()) : journal.flush(options)),
  };
}

/** Logs input as messages. `queued` is the input before `onAgent` rewrote it. */
export function addInput(
  journal: Journal,
  world: World,
  input: Input,
  as: "input" | "steering",
  { queued = input, origin, displayRanges }: { queued?: Input } & OriginRecord,
): void {
  const messages = toMessages(input, () => `call_${world.unique()}`);
  if (!messages.length) return;
  if (queued !== input) restoreAttachmentsOf(queued, messages);
  const sentMarks = sentMarksOf(messages, queued);
  journal.append({
    type: "messages",
    as,
    messages,
    ...(queued !== input && { rewritten: true }),
    ...(origin && { origin }),
    ...(displayRanges && queued === input && { displayRanges }),
    ...(sentMarks && { sentMarks }),
  });
}

/**
 * For a turn that ends before its input has been through `onAgent`. If a hook there might have changed the input, it is
 * returned for the stop to withhold. Otherwise it is logged.
 */
export function logOrWithholdInput(
  journal: Journal,
  world: World,
  { middleware }: Definition,
  input: Input,
): Pick<Ending, "withheld"> {
  const isUnchecked = middleware.some(({ onAgent, passesInput }) => onAgent && !passesInput);
  if (isUnchecked && !isEmptyInput(input)) return { withheld: input };
  const { origin, displayRanges } = journal.control.turn?.settings ?? {};
  addInput(journal, world, input, "input", { origin, displayRanges });
  return {};
}

/** Runs each `onStateReady` hook on a copy of the state, and keeps the values that they change. */
export async function runStateReadyHooks(run: Run): Promise<void> {
  const { middleware } = run.definition;
  if (!hasHook(middleware, "onStateReady")) return;
  const before = publicValues(run.journal.control.values);
  const state = { messages: run.journal.context.messages.slice(), values: structuredClone(before) };
  for (const layer of middleware) await layer.onStateReady?.(state, run.ctx);
  for (const [name, value] of Object.entries(state.values)) {
    if (JSON.stringify(value) !== JSON.stringify(before[name])) run.ctx.values.set(name, value);
  }
}

function toStorableOutput(output: unknown): Json | undefined {
  try {
    return output === undefined ? undefined : toJson(output);
  } catch {
    // A schema's transform may return a BigInt or a cycle. A caller in this process still gets the value.
    return null;
  }
}

/** A middleware may change what a reply says, but only the log can say whether the turn waits. */
function endingOf({ journal: { control } }: Run, reply: Reply<unknown>): Ending {
  if (isLeftToPerson(control)) return { status: "completed", stopReason: "stop", text: "" };
  const text = typeof reply.text === "string" ? reply.text : control.turn!.text;
  const pending = blockingRequests(control);
  if (reply.status === "suspended" && pending.length) return { status: "suspended", text, pending };
  if (reply.status === "interrupted") return { status: "interrupted", text };
  return { status: "completed", stopReason: reply.stopReason ?? "stop", text, output: toStorableOutput(reply.output) };
}

/** Runs the session's current turn until it stops or is released. `input` is the input that is not yet in the log. */
export async function runTurn(host: TurnHost, input: Input): Promise<RunResult> {
  let isOver = false;
  let inputLogged = false;
  let released = false;
  const journal = fenceJournal(host.journal, host.signal, () => isOver);
  // The first commit removes the input from the inbox, so nothing may be committed until the input is logged.
  const commitSoon = () => {
    if (inputLogged) queueMicrotask(() => journal.flush().catch(() => {}));
  };
  const { run, loadLocals } = createRun({ ...host, journal }, commitSoon);
  const turn = journal.control.turn!;

  function logInput(accepted: Input): void {
    addInput(journal, host.services.world, accepted, inputLogged ? "steering" : "input", {
      queued: input,
      origin: turn.settings.origin,
      displayRanges: turn.settings.displayRanges,
    });
    inputLogged = true;
  }

  async function runLoop(passed: Input): Promise<Reply<unknown>> {
    if (released) throw new TurnReleased();
    const accepted = passed === input ? input : acceptInput(passed);
    if (!inputLogged) await runStateReadyHooks(run);
    if (!inputLogged || passed !== input) logInput(accepted);
    await journal.flush();
    const outcome = await loop(run);
    released = outcome.status === "released";
    if (released) throw new TurnReleased();
    const { sessionId } = host;
    return {
      text: turn.text,
      usage: turn.usage,
      pending: [],
      sessionId,
      turnId: turn.id,
      ...outcome,
    } as Reply<unknown>;
  }

  async function runWithMiddleware(): Promise<RunResult> {
    await loadLocals();
    const returned = await runMiddleware(host.definition.middleware, "onAgent", input, run.ctx, runLoop);
    if (released) return {};
    const reply = typeof returned === "string" ? ({ text: returned } as unknown as Reply<unknown>) : returned;
    const ending = endingOf(run, reply);
    // Text that `onAgent` wrote has not been through `onOutput`.
    if (ending.text && ending.text !== turn.text && hasHook(host.definition.middleware, "onOutput")) {
      ending.text = (await guardOutput(run, { role: "assistant", content: ending.text })).content;
    }
    if (!inputLogged) {
      // A middleware answered without calling `next`.
      logInput(input);
      if (ending.text && !turn.calls.length) {
        journal.append({ type: "messages", as: "supplied", messages: [{ role: "assistant", content: ending.text }] });
      }
    }
    return { ending, output: reply.output };
  }

  const stopWatching = host.watchInbox(() => {
    if (inputLogged && !host.signal.aborted && host.applyUrgentItems?.()) commitSoon();
  });
  try {
    return await unlessAborted(host.signal, runWithMiddleware());
  } catch (cause) {
    if (host.signal.aborted && !inputLogged) return { unopened: true };
    if (released || host.signal.aborted) return {};
    const error = toTurnError(cause);
    const withheld = inputLogged || isEmptyInput(input) ? undefined : input;
    const message = run.secrets.hide(messageOf(error));
    // The cause of such an error would quote the secret too.
    const shown = message === messageOf(error) ? error : new BelayError(error.code, message);
    return { error: shown, ending: { status: "failed", error: { code: error.code, message }, withheld } };
  } finally {
    stopWatching();
    run.values.commit();
    isOver = true;
  }
}

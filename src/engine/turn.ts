import { BelayError, messageOf } from "../core/errors.ts";
import type { Reply } from "../core/event.ts";
import { type Json, toJson } from "../core/json.ts";
import type { Input } from "../core/message.ts";
import { unlessAborted } from "../lib/abort.ts";
import { blockingRequests } from "../session/control.ts";
import { acceptInput, isEmptyInput, toMessages } from "../session/input.ts";
import type { Ending } from "../session/stop.ts";
import { createRun } from "./create-run.ts";
import { loop } from "./loop.ts";
import { hasHook, runMiddleware } from "./middleware.ts";
import type { Journal, Run, TurnHost, World } from "./run.ts";

/** How a run ended. With no `ending` the turn is still running, and this process lets go of it. */
export interface RunResult {
  ending?: Ending;
  /** It was aborted before its input reached the history. */
  unopened?: true;
  /** As the caller in this process gets them: an output with its transforms, an error with its cause. */
  output?: unknown;
  error?: BelayError;
}

/** Thrown through `onAgent` when the turn leaves this process. Catching it changes nothing. */
class Released extends Error {
  override readonly name = "Released";
  override readonly message =
    "The turn waits for its children or moves to another process, and will come through again.";
}

/** A journal that stops taking anything once the run is over, since an aborted run's code may still be running. */
function fenced(journal: Journal, isOver: () => boolean): Journal {
  const unlessOver =
    <T>(action: (value: T) => void) =>
    (value: T) => {
      if (!isOver()) action(value);
    };
  return {
    control: journal.control,
    context: journal.context,
    now: journal.now,
    append: unlessOver(journal.append),
    apply: unlessOver(journal.apply),
    schedule: unlessOver(journal.schedule),
    live: unlessOver(journal.live),
    flush: (options) => (isOver() ? Promise.reject(new Released()) : journal.flush(options)),
  };
}

export function addInput(journal: Journal, world: World, input: Input, as: "input" | "steering", own = true): void {
  const messages = toMessages(input, () => `call_${world.unique()}`);
  if (messages.length) journal.append({ type: "messages", as, messages, ...(!own && { rewritten: true }) });
}

export async function runStateReadyHooks(run: Run): Promise<void> {
  const { middleware } = run.definition;
  if (!hasHook(middleware, "onStateReady")) return;
  const before = run.journal.control.values;
  const state = { messages: run.journal.context.messages.slice(), values: structuredClone(before) };
  for (const layer of middleware) await layer.onStateReady?.(state, run.ctx);
  for (const [name, value] of Object.entries(state.values)) {
    if (JSON.stringify(value) !== JSON.stringify(before[name])) run.ctx.values.set(name, value);
  }
}

function storable(output: unknown): Json | undefined {
  try {
    return output === undefined ? undefined : toJson(output);
  } catch {
    // A transform may give a BigInt or a cycle. The caller here still gets it.
    return null;
  }
}

/** A middleware may change what a reply says, but only the log can say whether the turn waits. */
function endingOf({ journal: { control } }: Run, reply: Reply<unknown>): Ending {
  const text = typeof reply.text === "string" ? reply.text : control.turn!.text;
  const pending = blockingRequests(control);
  if (reply.status === "suspended" && pending.length) return { status: "suspended", text, pending };
  if (reply.status === "interrupted") return { status: "interrupted", text };
  return { status: "completed", stopReason: reply.stopReason ?? "stop", text, output: storable(reply.output) };
}

/** Runs the session's current turn until it stops or leaves. `input` is what has not reached its history yet. */
export async function runTurn(host: TurnHost, input: Input): Promise<RunResult> {
  let over = false;
  let opened = false;
  let released = false;
  const journal = fenced(host.journal, () => over || host.signal.aborted);
  // The inbox's copy of the input goes with the first commit, so nothing is committed until the history has it.
  const commitSoon = () => opened && queueMicrotask(() => journal.flush().catch(() => {}));
  const { run, loadLocals } = createRun({ ...host, journal }, commitSoon);
  const turn = journal.control.turn!;

  function open(accepted: Input): void {
    addInput(journal, host.services.world, accepted, opened ? "steering" : "input", accepted === input);
    opened = true;
  }

  async function innermost(passed: Input): Promise<Reply<unknown>> {
    if (released) throw new Released();
    const accepted = passed === input ? input : acceptInput(passed);
    if (!opened) await runStateReadyHooks(run);
    if (!opened || passed !== input) open(accepted);
    await journal.flush();
    const outcome = await loop(run);
    released = outcome.status === "released";
    if (released) throw new Released();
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

  async function throughMiddleware(): Promise<RunResult> {
    await loadLocals();
    const given = await runMiddleware(host.definition.middleware, "onAgent", input, run.ctx, innermost);
    if (released) return {};
    const reply = typeof given === "string" ? ({ text: given } as unknown as Reply<unknown>) : given;
    const ending = endingOf(run, reply);
    if (!opened) {
      open(input);
      if (ending.text && !turn.calls.length) {
        journal.append({ type: "messages", as: "supplied", messages: [{ role: "assistant", content: ending.text }] });
      }
    }
    return { ending, output: reply.output };
  }

  try {
    return await unlessAborted(host.signal, throughMiddleware());
  } catch (cause) {
    if (host.signal.aborted && !opened) return { unopened: true };
    if (released || host.signal.aborted) return {};
    const error =
      cause instanceof BelayError
        ? cause
        : new BelayError("turn_failed", `The turn failed: ${messageOf(cause)}`, { cause });
    const withheld = opened || isEmptyInput(input) ? undefined : input;
    return { error, ending: { status: "failed", error: { code: error.code, message: error.message }, withheld } };
  } finally {
    run.values.commit();
    over = true;
  }
}

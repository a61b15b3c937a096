import type { ToolContext } from "./context.ts";
import { BelayError } from "./errors.ts";
import type { Awaitable, JsonSchema } from "./json.ts";
import type { Infer, Schema } from "./schema.ts";
import type { Effect, Tool } from "./tool.ts";

// biome-ignore lint/suspicious/noExplicitAny: only the caller knows the shape of a tool's result or a signal's value
type Untyped = any;

/** What a value of type `T` is after it has been stored as JSON. */
export type Stored<T> = unknown extends T
  ? T
  : T extends { toJSON(): infer Json }
    ? Json
    : T extends ReadonlySet<infer Item>
      ? Stored<Item>[]
      : T extends ReadonlyMap<unknown, infer Item>
        ? Record<string, Stored<Item>>
        : T extends (...args: never[]) => unknown
          ? undefined
          : T extends object
            ? { [Key in keyof T]: Stored<T[Key]> }
            : T;

export interface StepContext {
  /** The same each time this step runs, and different for every other step. */
  readonly idempotencyKey: string;
  readonly signal: AbortSignal;
}

export interface StepOptions<Result = unknown> {
  /** Default `"write"`. */
  effect?: Effect;
  /** When the outcome of a write is unknown: `{ result }` if it did happen, `undefined` if it did not. */
  reconcile?(step: StepContext): Awaitable<{ result: Result } | undefined>;
  /** How many more times the step runs after it throws. Default 0. */
  retries?: number;
}

/** A workflow's `ctx`. The outcome of each of these methods is stored, and given again when the workflow runs again. */
export interface Flow extends ToolContext {
  /**
   * Runs `run` once, and gives a JSON copy of its result.
   *
   * @example
   * const quote = await flow.step("quote", () => carrier.quote(order), { effect: "read" });
   */
  step<Result>(
    name: string,
    run: (step: StepContext) => Awaitable<Result>,
    options?: StepOptions<NoInfer<Result>>,
  ): Promise<Stored<Result>>;
  /**
   * Calls one of the agent's tools, as the model would. An error or a denial throws. If an approver changed the
   * arguments, `onArgsChanged` gets those that ran, just before the outcome is given.
   *
   * @example
   * const booking = await flow.call("book_container", { voyage: "V-2609A" });
   */
  call<Result = Untyped>(
    name: string,
    args?: object,
    options?: { onArgsChanged?(args: Record<string, Untyped>): void },
  ): Promise<Result>;
  /**
   * Waits for some milliseconds, or until a date.
   *
   * @example
   * await flow.sleep(new Date("2030-01-31T09:00:00+08:00"));
   */
  sleep(time: number | Date): Promise<void>;
  /**
   * Gives the value of the next signal of this name, or `undefined` at the time-out.
   *
   * @example
   * const notice = await flow.waitFor("sailed", { timeoutMs: 86_400_000 });
   */
  waitFor<Value = Untyped>(name: string, options?: { timeoutMs?: undefined }): Promise<Value>;
  waitFor<Value = Untyped>(name: string, options: { timeoutMs?: number }): Promise<Value | undefined>;
  /**
   * A secret path on the server. The JSON body of a `POST` to it is the signal `name`, for this call alone.
   *
   * @example
   * const webhook = `https://agents.example.com${await flow.callbackPath("sailed")}`;
   */
  callbackPath(name: string): Promise<string>;
  /**
   * Asks a person, and gives the answer. A denial throws.
   *
   * @example
   * const answer = await flow.ask("Book it?", { options: ["yes", "no"] });
   */
  ask<Answer = string>(question: string, options?: { options?: readonly string[] }): Promise<Answer>;
  /**
   * Gives a task to a child, or to the subagent `id`. Gives its text, or with `output` its validated answer.
   *
   * @example
   * const letter = await flow.agent("Tell the customer that the ship has left.");
   */
  agent(task: string, options?: { id?: string; output?: undefined }): Promise<string>;
  agent<S extends Schema>(task: string, options: { id?: string; output: S }): Promise<Infer<S>>;
  /**
   * For work outside any step that may go on to start steps, such as a thread. Until `work` settles, the workflow stays in
   * this process and is given no outcome. So `work` must not wait for a step. Nothing is stored.
   *
   * @example
   * const plan = await flow.busy(computeInThread(order));
   */
  busy<Result>(work: Promise<Result>): Promise<Result>;
}

export interface Workflow<Args> extends Omit<Tool<Args>, "run" | "effect" | "reconcile" | "workflow"> {
  /** Starts again after each wait or crash. Code outside a step then runs again. */
  run(args: Args, flow: Flow): unknown;
}

/**
 * Declares a tool whose progress is in the session's log, so that it can wait for days and outlast a crash.
 *
 * @example
 * const ship = defineWorkflow({
 *   name: "ship_order",
 *   description: "Book a container, and wait until it has sailed.",
 *   input: z.object({ order: z.string() }),
 *   async run({ order }, flow) {
 *     await flow.step("book", () => carrier.book(order));
 *     return flow.waitFor("sailed");
 *   },
 * });
 */
export function defineWorkflow<S extends Schema = JsonSchema>(
  workflow: Workflow<Infer<S>> & { input: S },
): Tool<Infer<S>> {
  const invalid = (problem: string) => new BelayError("invalid_config", `The workflow ${workflow?.name} ${problem}.`);
  if (typeof workflow?.run !== "function") throw invalid("needs a run function");
  for (const field of ["effect", "reconcile"] as const) {
    if ((workflow as Tool)[field] === undefined) continue;
    throw invalid(`cannot have ${field}. Give it to each step: flow.step(name, fn, { ${field} })`);
  }
  return { ...workflow, workflow: true };
}

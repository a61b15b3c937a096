import { BelayError, type ErrorCode, messageOf } from "../../core/errors.ts";
import type { Json } from "../../core/json.ts";
import type { OpenCall } from "../../session/control.ts";
import type { StepEndFact, StepError, StepStartFact } from "../../session/facts.ts";
import type { CallGroup, WAIT } from "../tools/attempt.ts";
import { MAX_RESULT_CHARS } from "../tools/results.ts";

/** What the steps of one workflow call work with. `run.signal` is also aborted when the workflow is left. */
export interface StepScope extends CallGroup {
  /** The workflow's own call. */
  parent: OpenCall;
}

export type StepOutcome = Pick<StepEndFact, "status" | "value" | "error" | "write">;

/** One use of a method of `flow`. */
export interface Step extends Pick<StepStartFact, "kind" | "name" | "args" | "until"> {
  /**
   * Does the step's work, or goes on with it after a wait or a crash. A sleep and a wait for a signal have none, since a
   * fact ends them.
   */
  execute?(scope: StepScope, call: OpenCall): Promise<StepOutcome | typeof WAIT>;
  onArgsChanged?(args: OpenCall["args"]): void;
}

export function failedStep(thrown: unknown): StepOutcome {
  const error: StepError = { message: messageOf(thrown).slice(0, MAX_RESULT_CHARS) };
  try {
    const { code } = Object(thrown);
    if (typeof code === "string" || Number.isFinite(code)) error.code = code;
    if (thrown instanceof BelayError) error.belay = true;
  } catch {
    // Users' code can throw anything, such as an error whose getters throw.
  }
  return { status: "failed", error };
}

export function errorOf({ message, code, belay }: StepError): Error {
  if (belay) return new BelayError(code as ErrorCode, message);
  return Object.assign(new Error(message), code !== undefined && { code });
}

/** `JSON.stringify` would write these as `{}`. */
function withCollections(_: string, value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  return value instanceof Set ? [...value] : value;
}

/** The outcome of a step that gave `result`. It is a failure if the result cannot be stored. */
export function completedStep(name: string, result: unknown): StepOutcome {
  if (result === undefined) return { status: "completed" };
  const unstorable = (problem: string) =>
    failedStep(new BelayError("invalid_input", `The result of the step "${name}" ${problem}.`));
  let json: string | undefined;
  try {
    json = JSON.stringify(result, withCollections);
  } catch (error) {
    return unstorable(`is stored, so it must be JSON: ${messageOf(error)}`);
  }
  if (json === undefined) return unstorable(`is stored, so it must be JSON, not a ${typeof result}`);
  if (json.length > MAX_RESULT_CHARS) {
    const size = `${json.length} characters of JSON, and the limit is ${MAX_RESULT_CHARS}`;
    return unstorable(`is too large: ${size}. Save it to a file, and return the path`);
  }
  return { status: "completed", value: JSON.parse(json) as Json };
}

/** The name of the workflow, as its steps' requests give it. */
export const workflowName = ({ parent }: StepScope): string => (parent.bound ?? parent).name;

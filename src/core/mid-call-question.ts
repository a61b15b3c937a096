import type { ToolContext } from "./context.ts";
import type { Json, JsonSchema } from "./json.ts";
import type { Answer } from "./permissions.ts";

/** A call that stays open in this process while its question waits. */
export interface HeldCall {
  /** Goes on with the call, in place of the tool's `run`. */
  resume(answer: Answer, ctx: ToolContext): unknown;
  /** The call will not be resumed. */
  abandon(): void;
}

/**
 * Returned from a tool's `run`, it makes the call wait on a `question`.
 *
 * Without `held`, the call must have changed nothing yet. `run` is called again, in any process, and
 * `ctx.midCallAnswer` has the answer and `state`. With `held`, the session stays in this process for up to an hour. If
 * the process ends first, the call is treated like any call that was running at a crash.
 *
 * @example
 * if (!ctx.midCallAnswer) return new MidCallQuestion({ question: "Which port?", schema: { type: "string" } });
 */
export class MidCallQuestion {
  readonly args: { question: string; schema: JsonSchema };
  readonly state: Json | undefined;
  readonly held: HeldCall | undefined;

  constructor(args: MidCallQuestion["args"], { state, held }: { state?: Json; held?: HeldCall } = {}) {
    this.args = args;
    this.state = state;
    this.held = held;
  }
}

import type { ToolContext } from "../../core/context.ts";
import type { Tool } from "../../core/tool.ts";
import { linkedController, unlessAborted } from "../../lib/abort.ts";
import type { ToolAttempt } from "./attempt.ts";

export const TIMED_OUT = Symbol("timed out");

/** Neither a time-out nor an abort waits for a tool that ignores its signal. */
export async function withTimeout<T>(
  { run, ctx }: ToolAttempt,
  tool: Tool,
  work: (ctx: ToolContext) => T,
): Promise<Awaited<T> | typeof TIMED_OUT> {
  run.signal.throwIfAborted();
  if (tool.timeoutMs === undefined) return await work(ctx);
  const { controller, unlink } = linkedController(run.signal);
  const timer = setTimeout(
    () => controller.abort(new DOMException("The tool timed out.", "TimeoutError")),
    tool.timeoutMs,
  );
  const signal = { value: controller.signal, enumerable: true };
  try {
    const ctxWithTimeout = Object.create(run.ctx, { ...Object.getOwnPropertyDescriptors(ctx), signal });
    return await unlessAborted(controller.signal, work(ctxWithTimeout) as Awaited<T>);
  } catch (error) {
    if (controller.signal.aborted && !run.signal.aborted) return TIMED_OUT;
    throw error;
  } finally {
    clearTimeout(timer);
    unlink();
  }
}

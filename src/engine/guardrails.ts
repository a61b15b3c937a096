import { BelayError, type ErrorCode, messageOf } from "../core/errors.ts";
import type { Awaitable } from "../core/json.ts";
import type { Middleware } from "../core/plugin.ts";

type GuardrailHook = "onInput" | "onOutput" | "onToolResult";
type Value<H extends GuardrailHook> = Parameters<NonNullable<Middleware[H]>>[0];
type Ctx<H extends GuardrailHook> = Parameters<NonNullable<Middleware[H]>>[1];

const DEFAULT_TIMEOUT_MS = 10_000;
const ERROR_CODES: Record<GuardrailHook, ErrorCode> = {
  onInput: "invalid_input",
  onOutput: "turn_failed",
  onToolResult: "turn_failed",
};

/** A hook that answers at once costs no timer. */
function withTimeout<T>(result: Awaitable<T>, ms: number): Awaitable<T> {
  if (typeof (result as Promise<T> | undefined)?.then !== "function") return result;
  let timer: NodeJS.Timeout;
  const timedOut = new Promise<never>((_, reject) => {
    timer = setTimeout(() => reject(new Error(`it gave no answer in ${ms} ms (guardrailTimeoutMs).`)), ms);
  });
  return Promise.race([result, timedOut]).finally(() => clearTimeout(timer));
}

/**
 * Passes a value through every middleware's `hook`, in the order of the list. If one throws, hangs or returns nothing,
 * this rejects with an error that names it.
 */
export async function runGuardrails<H extends GuardrailHook>(
  middleware: Middleware[],
  hook: H,
  given: Value<H>,
  ctx: Ctx<H>,
): Promise<Value<H>> {
  let value = given;
  for (const [index, layer] of middleware.entries()) {
    const check = layer[hook] as ((value: Value<H>, ctx: Ctx<H>) => Awaitable<Value<H>>) | undefined;
    if (!check) continue;
    try {
      value = await withTimeout(check.call(layer, value, ctx), layer.guardrailTimeoutMs ?? DEFAULT_TIMEOUT_MS);
      if (typeof value !== "object" || value === null) {
        throw new Error("it must return the object that it was given, changed or not.");
      }
    } catch (cause) {
      const { name } = layer as { name?: unknown };
      const owner = typeof name === "string" && name ? name : `middleware[${index}]`;
      throw new BelayError(ERROR_CODES[hook], `Refused by ${hook} of ${owner}: ${messageOf(cause)}`, { cause });
    }
  }
  return value;
}

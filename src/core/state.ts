import type { Context } from "./context.ts";
import { toJson } from "./json.ts";
import { valueKey } from "./names.ts";

export interface State<T> {
  readonly name: string;
  /** A copy: change the session's value with `set`. */
  get(ctx: Pick<Context, "values">): T;
  set(ctx: Pick<Context, "values">, value: T): void;
}

/**
 * Declares a JSON value that is kept with each session. It is committed with the step that sets it.
 *
 * @example
 * const cart = defineState<string[]>("cart", []);
 * cart.set(ctx, [...cart.get(ctx), "tea"]); // in a tool or a hook
 */
export function defineState<T>(name: string, initial: T): State<T> {
  const key = valueKey(name);
  return {
    name,
    get(ctx) {
      const stored = ctx.values.get(key);
      const value = stored === undefined ? initial : stored;
      // Hooks read values at every step, and `structuredClone` is slow even for a boolean.
      return (value && typeof value === "object" ? structuredClone(value) : value) as T;
    },
    set: (ctx, value) => ctx.values.set(key, toJson(value)),
  };
}

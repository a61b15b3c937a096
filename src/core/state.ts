import type { Context } from "./context.ts";
import { toJson } from "./json.ts";

export interface State<T> {
  readonly name: string;
  /** A copy: change the session's value with `set`. */
  get(ctx: Pick<Context, "values">): T;
  set(ctx: Pick<Context, "values">, value: T): void;
}

/** A JSON value of the session, committed with the step that set it. */
export function defineState<T>(name: string, initial: T): State<T> {
  return {
    name,
    get(ctx) {
      const value = ctx.values.get(name);
      return structuredClone(value === undefined ? initial : value) as T;
    },
    set: (ctx, value) => ctx.values.set(name, toJson(value)),
  };
}

import type { Awaitable } from "../core/json.ts";
import type { Middleware } from "../core/plugin.ts";

type AroundHook = "onAgent" | "onReasoning" | "onModelCall" | "onActing";
type Value<H extends AroundHook> = Parameters<NonNullable<Middleware[H]>>[0];
type Ctx<H extends AroundHook> = Parameters<NonNullable<Middleware[H]>>[1];
type Result<H extends AroundHook> = Awaited<ReturnType<NonNullable<Middleware[H]>>>;

export const hasHook = (middleware: Middleware[], hook: keyof Middleware): boolean =>
  middleware.some((each) => each[hook]);

/** Runs `innermost` inside every middleware's `hook`. The first middleware in the list is the outermost. */
export function runMiddleware<H extends AroundHook>(
  middleware: Middleware[],
  hook: H,
  value: Value<H>,
  ctx: Ctx<H>,
  innermost: (value: Value<H>) => Promise<Result<H>>,
): Promise<Result<H>> {
  type Hook = (value: Value<H>, ctx: Ctx<H>, next: (value?: Value<H>) => Promise<Result<H>>) => Awaitable<Result<H>>;

  async function runFrom(from: number, current: Value<H>): Promise<Result<H>> {
    let index = from;
    while (index < middleware.length && !middleware[index]![hook]) index++;
    const layer = middleware[index];
    if (!layer) return innermost(current);
    const result = await (layer[hook] as unknown as Hook).call(layer, current, ctx, (passed = current) =>
      runFrom(index + 1, passed),
    );
    if (result === undefined || result === null) {
      throw new TypeError(
        `A middleware's ${hook} returned nothing. Return what next() gives, or an answer of your own.`,
      );
    }
    return result;
  }
  return runFrom(0, value);
}

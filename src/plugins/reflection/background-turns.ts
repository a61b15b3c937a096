import { type Context, defineState } from "../../kit.ts";

const chain = defineState<{ count: number; turnId: string } | null>("belay:reflection.backgroundTurns", null);

/** How many turns in a row, this one included, began with the result of background work. */
export function countBackgroundTurns(ctx: Context): number {
  const { count, turnId } = chain.get(ctx) ?? { count: 0, turnId: "" };
  if (turnId === ctx.turnId) return count;
  const newCount = ctx.origin?.kind === "background" ? count + 1 : 0;
  if (newCount !== count) chain.set(ctx, { count: newCount, turnId: ctx.turnId });
  return newCount;
}

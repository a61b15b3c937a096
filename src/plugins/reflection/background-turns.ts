import { type Context, defineState } from "../../kit.ts";

const chain = defineState("belay:reflection.backgroundTurns", { count: 0, turnId: "" });

/** How many turns in a row, this one included, began with the result of background work. */
export function countBackgroundTurns(ctx: Context): number {
  const { count, turnId } = chain.get(ctx);
  if (turnId === ctx.turnId) return count;
  const newCount = ctx.origin?.kind === "background" ? count + 1 : 0;
  if (newCount !== count) chain.set(ctx, { count: newCount, turnId: ctx.turnId });
  return newCount;
}

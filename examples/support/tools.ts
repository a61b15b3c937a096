import { defineTool } from "belay-harness";
import { z } from "zod";
import { checkRefund, findOrder, payRefund } from "./shop.ts";

// The shop is never an argument. It comes from the caller's key or channel, so the model cannot name another.
const orderInput = z.object({
  number: z.string().describe("Such as A-1042"),
  postcode: z.string().describe("Of the delivery address. It is on the invoice"),
});

const lookUpOrder = defineTool({
  name: "look_up_order",
  description: "Look up one of the customer's orders.",
  input: orderInput,
  effect: "read",
  run: ({ number, postcode }, ctx) => findOrder(ctx.auth.tenant, number, postcode),
});

const refund = defineTool({
  name: "refund",
  description: "Refund all or part of an order, once a manager has approved.",
  input: orderInput.extend({ usd: z.number().positive().multipleOf(0.01), reason: z.string() }),
  approval: { by: ["manager"], expiresMs: 3 * 24 * 3600_000 },
  // The customer can go on talking while the manager decides.
  background: true,
  // The shop pays once for each key, so the call can be run again after a crash.
  effect: "idempotent",
  // No manager is asked about a refund that the shop would refuse.
  precheck({ number, postcode, usd }, ctx) {
    checkRefund(findOrder(ctx.auth.tenant, number, postcode), usd, ctx.idempotencyKey);
  },
  run({ number, postcode, usd }, ctx) {
    payRefund(findOrder(ctx.auth.tenant, number, postcode), usd, ctx.idempotencyKey);
    return `Refunded $${usd} of ${number}.`;
  },
});

const callColleague = defineTool({
  name: "call_colleague",
  description: "Give the conversation to a person, when the customer asks for one or you cannot help.",
  input: z.object({ reason: z.string() }),
  effect: "idempotent",
  async run({ reason }, ctx) {
    await ctx.handOff(reason);
    return "A colleague will answer here.";
  },
});

export default [lookUpOrder, refund, callColleague];

import { defineTool } from "belay-harness";
import { z } from "zod";
import { book, findBooking, voyages } from "./carrier.ts";
import { shipOrder } from "./shipment.ts";

const queryVesselSchedule = defineTool({
  name: "query_vessel_schedule",
  description: "Look up a vessel's next voyage: its route, cargo cut-off, departure and arrival (MM-DD).",
  input: z.object({ vessel: z.string().describe("The vessel's name, such as MSC AURORA") }),
  effect: "read",
  run: ({ vessel }) =>
    voyages.find((each) => vessel.toUpperCase().includes(each.vessel)) ??
    `No vessel of that name. These are sailing: ${voyages.map((each) => `${each.vessel} (${each.voyage}, ${each.route})`).join(", ")}.`,
});

const bookContainer = defineTool({
  name: "book_container",
  description: "Book containers on a voyage. This commits the customer to pay.",
  input: z.object({
    voyage: z.string().describe("Such as V-2609A"),
    type: z.enum(["20GP", "40GP", "40HQ"]),
    quantity: z.number().int().min(1).max(50),
  }),
  approval: true,
  async run(order, ctx) {
    if (!voyages.some(({ voyage }) => voyage === order.voyage)) {
      throw new Error(`There is no voyage ${order.voyage}. Look it up with query_vessel_schedule.`);
    }
    return book({ ...order, reference: ctx.idempotencyKey });
  },
  // If the process dies in mid-booking, ask the carrier rather than book twice.
  async reconcile(_order, ctx) {
    const booking = await findBooking(ctx.idempotencyKey);
    return booking && { result: booking };
  },
});

export default [queryVesselSchedule, bookContainer, shipOrder];

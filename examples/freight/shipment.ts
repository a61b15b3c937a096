import { defineWorkflow } from "belay-harness";
import { z } from "zod";
import { quote } from "./carrier.ts";

const DAY = 86_400_000;

// Try it: belay sessions run s1 ship_order --args '{"voyage": "V-2609A", "type": "40HQ", "quantity": 2}'
// The carrier's notice: belay sessions signal s1 sailed --value '{"vessel": "MSC AURORA"}'
export const shipOrder = defineWorkflow({
  name: "ship_order",
  description: "See a whole shipment through: quote, book, wait until the vessel sails, and write to the customer.",
  input: z.object({
    voyage: z.string().describe("Such as V-2609A"),
    type: z.enum(["20GP", "40GP", "40HQ"]),
    quantity: z.number().int().min(1).max(50),
  }),
  // The conversation goes on while the shipment waits.
  background: true,
  async run(order, flow) {
    const { usd } = await flow.step("quote", () => quote(order), { effect: "read", retries: 2 });
    const answer = await flow.ask(`The freight is ${usd} US dollars. Book it?`, { options: ["yes", "no"] });
    if (answer !== "yes") return "The customer declined the quote, so nothing was booked.";

    // The tool keeps its approval, and its check after a crash.
    const booking = await flow.call<{ number: string }>("book_container", order);
    const notice = await flow.waitFor<{ vessel: string }>("sailed", { timeoutMs: 14 * DAY });
    const news = notice ? `has sailed on ${notice.vessel}` : "has not sailed after 14 days";
    return flow.agent(`Write two sentences to the customer: the booking ${booking.number} ${news}.`);
  },
});

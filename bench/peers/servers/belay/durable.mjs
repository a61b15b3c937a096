import { defineWorkflow } from "belay-harness";
import { pay } from "../../work.mjs";

const input = { type: "object" };

export default [
  defineWorkflow({
    name: "count",
    description: "Count steps.",
    input,
    async run({ steps, effect }, flow) {
      let sum = 0;
      for (let done = 0; done < steps; done++) sum += await flow.step("one", () => 1, { effect });
      return `Counted ${sum}.`;
    },
  }),
  { name: "pay", description: "Pay a bill.", input, effect: "write", run: pay },
  { name: "refund", description: "Pay a refund.", input, effect: "write", approval: true, run: pay },
  defineWorkflow({
    name: "pay_all",
    description: "Pay some bills.",
    input,
    async run({ bills }, flow) {
      for (const bill of bills) await flow.step("pay", () => pay({ bill }));
      return "Paid.";
    },
  }),
];

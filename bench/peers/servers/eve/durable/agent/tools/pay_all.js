import { defineWorkflowTool } from "eve/tools";
import { pay } from "../../../../../work.mjs";

async function payStep(bill) {
  "use step";
  return pay({ bill });
}

async function payStepWithNoRetries(bill) {
  "use step";
  return pay({ bill });
}
payStepWithNoRetries.maxRetries = 0;

export default defineWorkflowTool({
  description: "Pay some bills.",
  inputSchema: { type: "object" },
  async execute({ bills, noRetries }) {
    "use workflow";
    for (const bill of bills) await (noRetries ? payStepWithNoRetries(bill) : payStep(bill));
    return "Paid.";
  },
});

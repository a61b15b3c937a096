import { defineWorkflowTool } from "eve/tools";

async function one() {
  "use step";
  return 1;
}

export default defineWorkflowTool({
  description: "Count steps.",
  inputSchema: { type: "object" },
  async execute({ steps }) {
    "use workflow";
    let sum = 0;
    for (let done = 0; done < steps; done++) sum += await one();
    return `Counted ${sum}.`;
  },
});

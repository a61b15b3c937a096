import { createHarnessAgent, defineTool, type ModelSpec } from "belay-harness";
import { z } from "zod";

/** Sample figures, in place of a real data source. */
const PORTS: Record<string, { waitDays: number; usdPerBox: number }> = {
  Rotterdam: { waitDays: 2, usdPerBox: 1900 },
  Hamburg: { waitDays: 4, usdPerBox: 1850 },
  Antwerp: { waitDays: 1, usdPerBox: 1980 },
};

const portReport = defineTool({
  name: "port_report",
  description: "Get a port's waiting time and rate.",
  input: z.object({ port: z.enum(Object.keys(PORTS)) }),
  effect: "read",
  run: ({ port }) => PORTS[port],
});

/** A lead that sends one scout to each port at once, and compares what they bring back. */
export function createResearcher(model: ModelSpec, workspace: string) {
  return createHarnessAgent({
    name: "researcher",
    model,
    workspace,
    store: "memory",
    instructions: "To compare ports, spawn one scout for each in a single step. Then recommend one.",
    budget: { tokens: 100_000 },
    subagents: {
      agents: {
        scout: {
          description: "Reports on one port.",
          instructions: "Look the port up, and report in one sentence.",
          tools: [portReport],
          steps: 3,
        },
      },
    },
  });
}

import type { Invocation } from "../arguments.ts";
import { EXIT, print } from "../output.ts";
import { billTable } from "../tables.ts";
import { chosenSession } from "../turn.ts";
import { withAgent } from "../with-agent.ts";

export function prompt(invocation: Invocation): Promise<number> {
  return withAgent(invocation, "bill", async (agent) => {
    const sessionId = await chosenSession(agent, invocation);
    const bill = await agent.inspect({ userId: invocation.values.user, sessionId });
    print(invocation.switches.has("json") ? JSON.stringify(bill) : billTable(bill));
    return EXIT.done;
  });
}

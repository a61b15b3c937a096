// The same agent from a program. After `npm run build`: npx jiti examples/freight/main.ts "Where is MSC AURORA?"
import { fileURLToPath } from "node:url";
import { createHarnessAgent } from "belay-harness";
import tools from "./tools.ts";

const agent = await createHarnessAgent({
  name: "freight",
  model: process.env.BELAY_MODEL ?? "fake:fake",
  workspace: fileURLToPath(new URL("workspace", import.meta.url)),
  store: "memory",
  tools,
  followUps: true,
});

for await (const event of agent.streamEvents(process.argv[2] ?? "When does MSC AURORA sail?")) {
  if (event.type === "text_delta") process.stdout.write(event.delta);
  if (event.type === "tool_call_end") console.log(`→ ${event.name}`, event.args);
  if (event.type === "input_required") console.log(`${event.request.tool} waits for approval.`);
  if (event.type === "agent_end") console.log(`\n${event.error?.message ?? event.status}`);
}

await agent.close();

// After `npm run build`: BELAY_MODEL=deepseek:deepseek-flash npx jiti examples/research/main.ts
import { createResearcher } from "./researcher.ts";

const agent = await createResearcher(process.env.BELAY_MODEL ?? "fake:fake", ".belay/workspaces/researcher");
for await (const event of agent.streamEvents("Rotterdam, Hamburg or Antwerp for an urgent box?")) {
  if (event.type === "text_delta") process.stdout.write(event.delta);
  if (event.type === "subagent" && event.event.type === "agent_result")
    console.log(`${event.label}: ${event.event.reply.text}`);
  if (event.type === "agent_end") console.log(`\n${event.error?.message ?? event.status}`);
}
await agent.close();

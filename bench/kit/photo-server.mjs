// A server whose model answers at once. It sends its address, and then its peak memory whenever it is asked.
import { startService } from "./service.mjs";

const model = { id: "instant", contextWindow: 32_000, generate: async () => ({ text: "Seen." }) };
const { target } = await startService({ model, memory: { extractAfterMs: 0 } });
process.on("message", () => process.send(process.resourceUsage().maxRSS / 1024));
process.on("disconnect", () => process.exit());
process.send(target);

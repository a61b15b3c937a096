// Loaded first in a server's process. It answers each message from the runner with what the process has used.
import { usage } from "../usage.mjs";

// A worker thread loads this too, and has no channel.
if (process.channel) {
  process.on("message", () => process.send(usage()));
  process.on("disconnect", () => process.exit(1));
  process.channel.unref();
}

import { compactNow } from "../../engine/context/between-turns.ts";
import { linkedController, unlessAborted } from "../../lib/abort.ts";
import type { LeasedSession } from "../worker/leased-session.ts";
import { baseTurnHost } from "../worker/run-turn.ts";
import type { AgentScope } from "./scope.ts";

/** Compacts a leased session. It stops if the agent closes or the lease is lost. */
export async function compactSession({ runtime, definition }: AgentScope, session: LeasedSession): Promise<void> {
  const { key, journal, broken } = session;
  const { controller, unlink } = linkedController(runtime.closed);
  broken.addEventListener("abort", () => controller.abort(broken.reason));
  try {
    await journal.refreshContext();
    const host = baseTurnHost(runtime, key, journal, definition, controller.signal);
    await unlessAborted(controller.signal, compactNow(host));
  } finally {
    unlink();
    await journal.flush();
  }
}

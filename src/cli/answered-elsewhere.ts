import { setTimeout as sleep } from "node:timers/promises";
import type { Session } from "../core/agent.ts";
import { hasCode } from "../core/errors.ts";
import type { InputRequest } from "../core/permissions.ts";

const POLL_MS = 1000;

/**
 * Goes on with the turn once an approver has stored an answer from another process. A command does not look for such
 * work by itself, and no server may be running. It resolves once the request is no longer open.
 */
export async function continueOnceAnswered(session: Session, request: InputRequest): Promise<void> {
  const holdsRequest = (requests: InputRequest[]) => requests.some(({ id }) => id === request.id);
  for (;;) {
    try {
      await sleep(POLL_MS, undefined, { ref: false });
      if (holdsRequest(await session.pending())) continue;
      // A snapshot lists the request until some process has taken its answer from the inbox.
      if (holdsRequest((await session.snapshot({ last: 0 })).pending)) await session.resume();
      return;
    } catch (error) {
      // Otherwise the agent is closed, or another process has run the turn meanwhile.
      if (!hasCode(error, "store_unavailable")) return;
    }
  }
}

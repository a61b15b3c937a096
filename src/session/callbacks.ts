import { timingSafeEqual } from "node:crypto";
import { activeTurn, type Control } from "./control.ts";
import { fingerprint } from "./fingerprint.ts";

/** What a callback's token stands for. The session's log has the same secret. */
export interface CallbackAddress {
  userId: string;
  sessionId: string;
  secret: string;
}

/** The open workflow call that has this secret, and the name of the signal that it stands for. */
export function findCallback(control: Control, secret: string): { callId: string; name: string } | undefined {
  const given = Buffer.from(fingerprint(secret));
  for (const { id, workflow } of activeTurn(control)?.calls ?? []) {
    const found = workflow?.callbacks?.find((each) => timingSafeEqual(Buffer.from(fingerprint(each.secret)), given));
    if (found) return { callId: id, name: found.name };
  }
  return undefined;
}

import { timingSafeEqual } from "node:crypto";
import type { SessionKey } from "../core/store.ts";
import { activeTurn, type Control } from "./control.ts";
import { fingerprint } from "./fingerprint.ts";

// A callback's token is the session's ids and a secret. So any node can find the session, and only the log knows the
// secret.

export function callbackPath({ agent, userId, sessionId }: SessionKey, secret: string): string {
  const ids = Buffer.from(JSON.stringify([userId, sessionId])).toString("base64url");
  return `/v1/agents/${encodeURIComponent(agent)}/callbacks/${ids}.${secret}`;
}

/** `undefined` if this is not the last part of a path that `callbackPath` made. */
export function parseCallbackToken(token: string): { userId: string; sessionId: string; secret: string } | undefined {
  const [, ids, secret] = /^([\w-]+)\.(\w+)$/.exec(token) ?? [];
  if (!ids || !secret) return undefined;
  try {
    const json = Buffer.from(ids, "base64url");
    const [userId, sessionId] = JSON.parse(json.toString());
    const isValid = typeof userId === "string" && typeof sessionId === "string" && json.toString("base64url") === ids;
    return isValid ? { userId, sessionId, secret } : undefined;
  } catch {
    return undefined;
  }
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

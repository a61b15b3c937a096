import type { Caller } from "../core/context.ts";
import type { FileScope } from "../core/store.ts";
import { folderName } from "./folder-names.ts";
import type { Isolation } from "./settings.ts";

export const USERS = "users";
export const SESSIONS = "sessions";
/** Holds the session rooms of callers with no `userId`. No id has this name. */
export const NO_USER = "_";

/** The caller, without the ids that make no difference to the room. */
export function ownerOf({ userId, sessionId }: Caller, isolation: Isolation): Caller {
  if (isolation === "agent") return {};
  return { ...(userId && { userId }), ...(isolation === "session" && sessionId && { sessionId }) };
}

/** A room's path in the workspace; `""` when it is the workspace itself. */
export function roomPath({ userId, sessionId }: Caller): string {
  if (!userId && !sessionId) return "";
  const user = `${USERS}/${userId ? folderName(userId) : NO_USER}`;
  return sessionId ? `${user}/${SESSIONS}/${folderName(sessionId)}` : user;
}

export function roomScope(agent: string, { userId = "", sessionId }: Caller): FileScope {
  return { agent, userId, area: sessionId ? `room/${folderName(sessionId)}` : "room" };
}

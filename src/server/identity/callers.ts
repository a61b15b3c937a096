import type { SessionIds } from "../../core/agent.ts";
import { isRecord } from "../../core/json.ts";
import { HttpError } from "../../http/errors.ts";
import type { Callers } from "../options.ts";
import type { Settings } from "../settings.ts";
import type { Identity } from "./identity.ts";

const EVERYTHING: Required<Callers> = { instructions: true, tools: true, definition: true };

/** What this caller may send. `server.callers` does not limit a trusted one. */
export function rightsOf({ trusted }: Pick<Identity, "trusted">, settings: Settings): Required<Callers> {
  return trusted ? EVERYTHING : settings.callers;
}

/** How the caller is named to an agent. */
export function callerIds(identity: Identity, settings: Settings, authenticated: boolean): SessionIds {
  const { userId, auth } = identity;
  return {
    userId,
    auth,
    ...(authenticated && { untrusted: true }),
    ...(!rightsOf(identity, settings).definition && { definitionLocked: true }),
  };
}

export const notAllowedError = (kind: keyof Callers, what: string): HttpError =>
  new HttpError("forbidden", `${what} needs a trusted key, because server.callers.${kind} is false.`);

/** Throws 403 if a body of the session API has instructions or tools that its caller may not send. */
export function checkBodyAllowed(body: Record<string, unknown>, rights: Required<Callers>): void {
  const { instructions, input, tools } = body;
  if (!rights.instructions) {
    if (instructions) throw notAllowedError("instructions", "Sending instructions");
    const hasSystemMessage = Array.isArray(input) && input.some((each) => isRecord(each) && each.role === "system");
    if (hasSystemMessage) throw notAllowedError("instructions", "Sending a system message");
  }
  if (!rights.tools && Array.isArray(tools) && tools.length) throw notAllowedError("tools", "Sending tools");
}

// What a request needs so that the provider serves it from its prompt cache.

import type { Message } from "../core/message.ts";
import { digest } from "../lib/digest.ts";
import type { Endpoint } from "./endpoint.ts";

interface Breakpoint {
  type: "ephemeral";
  ttl?: "1h";
}

/** The `cache_control` that ends a cached prefix, or `undefined` if this model is to get none. */
export function breakpointOf({ settings, quirks }: Endpoint): Breakpoint | undefined {
  if (settings.cache === false || !quirks.cache?.breakpoints?.test(settings.model)) return undefined;
  const forAnHour = settings.cache === "long" && quirks.cache.hour?.test(settings.model);
  return forAnHour ? { type: "ephemeral", ttl: "1h" } : { type: "ephemeral" };
}

/**
 * The index of the message that ended the request before this one, or a negative number. A cache is searched only
 * twenty blocks back from a breakpoint, so that message gets one too.
 */
export function endOfLastRequest(messages: Message[]): number {
  const index = messages.findLastIndex((message) => message.role === "assistant") - 1;
  return messages[index]?.role === "assistant" ? -1 : index;
}

export function retentionFields({ settings, quirks }: Endpoint): Record<string, unknown> {
  return settings.cache === "long" && quirks.cache?.day?.test(settings.model) ? { prompt_cache_retention: "24h" } : {};
}

/** Sends a session's requests to the same cache. It is a hash, so the provider learns no user's or session's id. */
export function cacheKeyOf({ settings, quirks }: Endpoint, session: string | undefined): string | undefined {
  const takesKey = quirks.cache?.keyField || quirks.cache?.keyHeader;
  if (!takesKey || settings.cache === false || session === undefined) return undefined;
  return digest(session, 32);
}

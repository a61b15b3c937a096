import {
  type Client,
  ClientFactory,
  DefaultAgentCardResolver,
  JsonRpcTransportFactory,
  RestTransportFactory,
} from "@a2a-js/sdk/client";
import type { Agent } from "../../../core/agent.ts";
import { BelayError } from "../../../core/errors.ts";
import { toolNameFor } from "../../../lib/tool-name.ts";
import { traceContext } from "../../../lib/trace-context.ts";
import type { A2aAgentOptions } from "../options.ts";
import { createRemoteAgent } from "./agent.ts";
import { reasonOf } from "./task-reader.ts";

const CARD_TIMEOUT_MS = 30_000;

function headersOf(given: Record<string, string>): Headers {
  try {
    return new Headers(given);
  } catch {
    // The platform's own message quotes the value, which is likely a key.
    throw new BelayError("invalid_config", "The A2A agent's headers must be Latin-1 text with no line breaks.");
  }
}

/** Reads the agent's card, and picks the binding that it offers: JSON-RPC or REST, of A2A 1.0 or 0.3. */
export async function connect({ url, headers = {}, name }: A2aAgentOptions): Promise<Agent> {
  const extraHeaders = headersOf(headers);
  const fetchImpl: typeof fetch = async (target, init) => {
    const merged = new Headers(init?.headers);
    for (const [key, value] of Object.entries((await traceContext.headers()) ?? {})) merged.set(key, value);
    for (const [key, value] of extraHeaders) merged.set(key, value);
    return fetch(target, { ...init, headers: merged });
  };
  const card = new URL(url);
  if (!card.pathname.endsWith(".json")) card.pathname = card.pathname.replace(/\/*$/, "/.well-known/agent-card.json");
  const fetchWithTimeout: typeof fetch = (target, init) =>
    fetchImpl(target, { ...init, signal: AbortSignal.timeout(CARD_TIMEOUT_MS) });
  const legacyCompat = { enabled: true };
  const cardResolver = new DefaultAgentCardResolver({ fetchImpl: fetchWithTimeout, legacyCompat });
  const transports = [JsonRpcTransportFactory, RestTransportFactory].map(
    (Factory) => new Factory({ fetchImpl, legacyCompat }),
  );

  let client: Client;
  try {
    const found = await cardResolver.resolve(card.href, card.href);
    client = await new ClientFactory({ transports, cardResolver }).createFromAgentCard(found);
    name ??= toolNameFor(found.name);
  } catch (error) {
    // A key may sit in the address.
    const shown = card.origin + card.pathname;
    const reason = reasonOf(error).replaceAll(card.href, shown);
    throw new BelayError("invalid_config", `No A2A agent answers at ${shown}. Check url and headers. ${reason}`);
  }
  return createRemoteAgent(name, client);
}

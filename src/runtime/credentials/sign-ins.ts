import { randomBytes } from "node:crypto";
import { OAUTH_PREFIX, type OAuthServer, SIGN_IN_MS } from "../../core/credentials.ts";
import { messageOf } from "../../core/errors.ts";
import { clip } from "../../lib/text.ts";
import { configuredClient, registeredClient } from "./clients.ts";
import type { Client, Provider } from "./provider.ts";
import type { TokenRecord } from "./tokens.ts";
import type { Vault } from "./vault.ts";

/** What the callback needs, on any node. The log has only `url`. This is part of the stored format. */
export interface PendingSignIn {
  server: string;
  origin: string;
  /** The root session, where the request is answered. */
  sessionId: string;
  url: string;
  redirectUrl: string;
  verifier: string;
  provider: Provider;
  client: Client;
  /** Until then one callback is being handled, and others are refused. */
  claimedUntil?: number;
}

const PREFIX = ".sign-in/";
const statePlace = (vault: Vault) => [vault.agent, "state"];

/** The user and the record that a `state` stands for; `undefined` if this agent did not make it. */
export function readState(vault: Vault, state: string): { userId: string; name: string } | undefined {
  const decrypted = vault.cipher.decrypt(Buffer.from(state, "base64url"), statePlace(vault));
  if (!decrypted) return undefined;
  const [userId, id] = JSON.parse(decrypted.text);
  return { userId, name: PREFIX + id };
}

/** Finds the provider and the client, and gives a record for the caller to store under `name`. */
export async function prepareSignIn(
  vault: Vault,
  server: OAuthServer,
  asker: { userId: string; sessionId: string; wwwAuthenticate: string | undefined; now: number },
): Promise<{ name: string; record: PendingSignIn }> {
  const { authorizationUrl, findProvider, register } = await import("./provider.ts");
  const redirectUrl = vault.redirectUrl!;
  const id = randomBytes(12).toString("base64url");
  // It is encrypted so that the provider does not learn the user's id.
  const state = vault.cipher.encrypt(JSON.stringify([asker.userId, id]), statePlace(vault)).toString("base64url");
  try {
    const provider = await findProvider(server, asker.wwwAuthenticate);
    // A server that wants one more scope may name only that one, and the new token must keep the others.
    const earlier = (await vault.get<TokenRecord>(asker.userId, OAUTH_PREFIX + server.name))?.value.provider;
    if (!server.client?.scopes && earlier?.url === provider.url && earlier.scope && provider.scope) {
      provider.scope = [...new Set(`${earlier.scope} ${provider.scope}`.split(" "))].join(" ");
    }
    const client = server.client
      ? configuredClient(server.client)
      : await registeredClient(vault, provider, asker.now, () => register(provider, vault.agent, redirectUrl));
    const link = await authorizationUrl(provider, client, { redirectUrl, state });
    const origin = new URL(server.url).origin;
    const record = { server: server.name, origin, sessionId: asker.sessionId, redirectUrl, provider, client, ...link };
    return { name: PREFIX + id, record };
  } catch (error) {
    throw new Error(
      `The sign-in to ${server.name} could not start: ${clip(messageOf(error), 300)}. Check that its provider is up. If that has no discovery or registration, give oauth a clientId, an authorizationUrl and a tokenUrl.`,
    );
  }
}

/** Removes the user's records of sign-ins that were never finished. */
export async function removeLapsedSignIns(vault: Vault, userId: string, now: number): Promise<void> {
  for (const { path, modifiedAt } of await vault.list(userId, PREFIX)) {
    if (modifiedAt + SIGN_IN_MS < now) await vault.remove(userId, path);
  }
}

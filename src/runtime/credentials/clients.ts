import type { OAuthSettings } from "../../core/credentials.ts";
import { digest } from "../../lib/digest.ts";
import type { Client, Provider } from "./provider.ts";
import type { Vault } from "./vault.ts";

// A client that was registered by discovery serves all users, so it is kept with the records of no user.

const recordName = (vault: Vault, provider: Provider) =>
  `.client/${digest(JSON.stringify([provider.url, provider.scope, vault.redirectUrl]), 32)}`;

export const configuredClient = ({ clientId, clientSecret }: OAuthSettings): Client => ({
  client_id: clientId,
  client_secret: clientSecret,
});

/** The stored client, unless its secret has expired. Otherwise `register` makes one. */
export async function registeredClient(
  vault: Vault,
  provider: Provider,
  now: number,
  register: () => Promise<Client>,
): Promise<Client> {
  const name = recordName(vault, provider);
  // One that cannot be decrypted is replaced.
  const stored = (await vault.get<Client>("", name).catch(() => undefined))?.value;
  if (stored && (stored.client_secret_expires_at || Infinity) * 1000 > now) return stored;
  const client = await register();
  await vault.put("", name, client);
  return client;
}

/** After a provider has said that it does not know the client, the next sign-in registers again. */
export async function forgetClientIfUnknown(vault: Vault, provider: Provider, refusal: string): Promise<void> {
  if (refusal === "invalid_client") await vault.remove("", recordName(vault, provider));
}

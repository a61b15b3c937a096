import { setTimeout as sleep } from "node:timers/promises";
import type { OAuthTokens } from "@modelcontextprotocol/client";
import { OAUTH_PREFIX, type OAuthServer } from "../../core/credentials.ts";
import { messageOf } from "../../core/errors.ts";
import type { World } from "../../engine/run.ts";
import { configuredClient, forgetClientIfUnknown } from "./clients.ts";
import type { Client, Provider } from "./provider.ts";
import { PROVIDER_TIMEOUT_MS } from "./provider-fetch.ts";
import type { Vault } from "./vault.ts";

/** The record `oauth:<server>`. This is part of the stored format. */
export interface TokenRecord {
  /** The server's origin. If its name is given to another, the token does not follow. */
  origin: string;
  provider: Provider;
  client: Client;
  accessToken: string;
  refreshToken?: string;
  expiresAt?: number;
  /** Set while one node refreshes. The lock of a node that died ends at `until`. */
  lock?: { until: number };
}

export interface TokenOwner {
  vault: Vault;
  world: World;
  userId: string;
  /** Ends the wait for another node's refresh. */
  signal?: AbortSignal;
}

const LOCK_MS = PROVIDER_TIMEOUT_MS + 5000;
const LOCK_POLL_MS = 50;

/** The fields of a record that each grant replaces. */
export function tokenFields(tokens: OAuthTokens, now: number) {
  const expiresAt = tokens.expires_in ? now + tokens.expires_in * 1000 : undefined;
  return { accessToken: tokens.access_token, refreshToken: tokens.refresh_token, expiresAt };
}

async function readRecord({ vault, userId }: TokenOwner, server: OAuthServer): Promise<TokenRecord | undefined> {
  const record = (await vault.get<TokenRecord>(userId, OAUTH_PREFIX + server.name))?.value;
  return record?.origin === new URL(server.url).origin ? record : undefined;
}

/** It takes no abort signal, because the provider may have replaced the refresh token, and the new one must be stored. */
async function refreshUnderLock(
  { vault, world, userId }: TokenOwner,
  server: OAuthServer,
  record: TokenRecord,
): Promise<string | undefined> {
  const name = OAUTH_PREFIX + server.name;
  // If the user has signed out or in again meanwhile, that stands.
  const unlock = (changes: Partial<TokenRecord>) =>
    vault.update<TokenRecord>(userId, name, (current) =>
      current.refreshToken === record.refreshToken ? { ...current, ...changes, lock: undefined } : undefined,
    );
  const client = server.client ? configuredClient(server.client) : record.client;
  const { refreshTokens } = await import("./provider.ts");
  const grant = await refreshTokens(record.provider, client, record.refreshToken!).catch(async (error) => {
    await unlock({});
    throw new Error(`The sign-in to ${server.name} could not be renewed: ${messageOf(error)}. Try again later.`);
  });
  if ("refused" in grant) {
    if (await unlock({ refreshToken: undefined })) await vault.remove(userId, name);
    await forgetClientIfUnknown(vault, record.provider, grant.refused);
    return undefined;
  }
  const fields = tokenFields(grant.tokens, world.now());
  return (await unlock(fields)) ? fields.accessToken : undefined;
}

/**
 * A token to use in place of `rejected`; `undefined` if the user must sign in again. Only one caller on all nodes asks
 * the provider, because a refresh token may work only once. The others wait, and take its result.
 */
export async function refreshToken(
  owner: TokenOwner,
  server: OAuthServer,
  rejected: string,
): Promise<string | undefined> {
  const { vault, world, userId, signal } = owner;
  const isLocked = ({ lock }: TokenRecord) => lock !== undefined && lock.until > world.now();
  for (;;) {
    const record = await readRecord(owner, server);
    if (record?.accessToken !== rejected) return record?.accessToken;
    if (!record.refreshToken) return undefined;
    const hasLock = await vault.update<TokenRecord>(userId, OAUTH_PREFIX + server.name, (current) => {
      const isSame = current.accessToken === rejected && current.refreshToken === record.refreshToken;
      if (!isSame || isLocked(current)) return undefined;
      return { ...current, lock: { until: world.now() + LOCK_MS } };
    });
    if (hasLock) return refreshUnderLock(owner, server, record);
    await sleep(LOCK_POLL_MS, undefined, { signal });
  }
}

/** The user's access token, refreshed first if it has expired. */
export async function currentToken(owner: TokenOwner, server: OAuthServer): Promise<string | undefined> {
  const record = await readRecord(owner, server);
  if (!record || (record.expiresAt ?? Infinity) > owner.world.now()) return record?.accessToken;
  return refreshToken(owner, server, record.accessToken);
}

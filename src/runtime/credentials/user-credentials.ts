import { OAUTH, OAUTH_PREFIX, type UserCredentials } from "../../core/credentials.ts";
import { BelayError } from "../../core/errors.ts";
import type { CredentialsRequest, World } from "../../engine/run.ts";
import { type Check, expecting, fields, httpUrl, listOf, refuse } from "../../lib/check.ts";
import type { Fence } from "../worker/fence.ts";
import type { TokenRecord } from "./tokens.ts";
import type { Vault } from "./vault.ts";

const MIN_KEY_CHARS = 32;
const MAX_VALUE_CHARS = 65_536;
const MAX_CREDENTIALS = 1000;

/** Belay's own records have names that start with a dot, which this leaves out. */
const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:@-]{0,127}$/u;

// These messages quote nothing, since even a wrong key or value is a secret.
const checkKey: Check = (value, path) =>
  typeof value === "string" && value.length >= MIN_KEY_CHARS
    ? []
    : [{ path, message: `must be text of at least ${MIN_KEY_CHARS} characters; make one with: openssl rand -hex 32` }];

const checkValue: Check = (value, path) =>
  typeof value === "string" && value.trim() !== "" && value.length <= MAX_VALUE_CHARS
    ? []
    : [{ path, message: `must be text of 1 to ${MAX_VALUE_CHARS} characters` }];

export const checkCredentialSettings: Check = fields(
  {
    key: (value, path) => (Array.isArray(value) && value.length ? listOf(checkKey) : checkKey)(value, path),
    redirectUrl: httpUrl,
  },
  { required: ["key"] },
);

const checkName = expecting(
  "1 to 128 letters, digits or _ . : @ -, the first a letter, a digit or _",
  (name) => typeof name === "string" && (NAME.test(name) || name.startsWith(OAUTH_PREFIX)),
);

const assertName = (name: string) =>
  refuse("invalid_input", "The credential's name is wrong", checkName(name, ["name"]));

function requireVault(vault: Vault | undefined): Vault {
  if (vault) return vault;
  throw new BelayError(
    "invalid_config",
    `This agent keeps no credentials. Set credentials.key to a secret of at least ${MIN_KEY_CHARS} characters.`,
  );
}

/** In a turn, `fence` stops the writes that would bring an erased user back. */
export function openCredentials(
  { vault: given, services: { world } }: { vault: Vault | undefined; services: { world: World } },
  { userId = "", signal, onSecret }: CredentialsRequest,
  fence?: Fence,
): UserCredentials {
  const vault = () => requireVault(given);

  function put(name: string, value: unknown): Promise<void> {
    const write = () => vault().put(userId, name, value, { ifSession: fence?.lease });
    return fence ? fence.guard(write) : write();
  }

  function reported(secret: string | undefined): string | undefined {
    if (secret !== undefined) onSecret?.(secret);
    return secret;
  }

  async function list(): Promise<string[]> {
    const records = await vault().list(userId);
    return records.map(({ path }) => path).filter((name) => !name.startsWith("."));
  }

  function tokenOwner(server: string) {
    if (given?.redirectUrl) return { vault: given, world, userId, signal };
    throw new BelayError(
      "invalid_config",
      `${server} signs users in, which needs credentials.key and credentials.redirectUrl, the public address of /v1/oauth/callback.`,
    );
  }

  return {
    list,

    async get(name) {
      assertName(name);
      const value = (await vault().get<string | TokenRecord>(userId, name))?.value;
      return reported(typeof value === "object" ? value.accessToken : value);
    },

    async set(name, value) {
      assertName(name);
      refuse("invalid_input", "The credential cannot be stored", checkValue(value, ["value"]));
      reported(value);
      if (name.startsWith(OAUTH_PREFIX)) {
        throw new BelayError(
          "invalid_input",
          `Only a sign-in sets a credential whose name starts with ${OAUTH_PREFIX}`,
        );
      }
      const names = await list();
      if (names.length >= MAX_CREDENTIALS && !names.includes(name)) {
        throw new BelayError("conflict", `A user can have ${MAX_CREDENTIALS} credentials. Delete one first.`);
      }
      await put(name, value);
    },

    async delete(name) {
      assertName(name);
      await vault().remove(userId, name);
    },

    [OAUTH]: {
      async token(server) {
        const { currentToken } = await import("./tokens.ts");
        return reported(await currentToken(tokenOwner(server.name), server));
      },
      async refresh(server, rejected) {
        const { refreshToken } = await import("./tokens.ts");
        return reported(await refreshToken(tokenOwner(server.name), server, rejected));
      },
      async beginSignIn(server, sessionId, wwwAuthenticate) {
        const { prepareSignIn, removeLapsedSignIns } = await import("./sign-ins.ts");
        const now = world.now();
        await removeLapsedSignIns(vault(), userId, now);
        const { name, record } = await prepareSignIn(vault(), server, { userId, sessionId, wwwAuthenticate, now });
        await put(name, record);
        return record.url;
      },
    },
  };
}

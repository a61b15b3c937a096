export interface CredentialSettings {
  /** Text of at least 32 characters; or a list, whose first encrypts and all of which decrypt. */
  key: string | string[];
  /** The public address of `GET /v1/oauth/callback`. Signing in needs it. */
  redirectUrl?: string;
}

/**
 * One user's secrets.
 *
 * @example
 * await agent.credentials({ userId: "ana" }).set("crm", token);
 */
export interface Credentials {
  /**
   * For `oauth:<server>`, the access token as it is stored.
   *
   * @example
   * const token = await ctx.credentials.get("wiki");
   */
  get(name: string): Promise<string | undefined>;
  /**
   * Stores the value encrypted, in place of any earlier one.
   *
   * @example
   * await agent.credentials({ userId: "ana" }).set("wiki", token);
   */
  set(name: string, value: string): Promise<void>;
  /**
   * Deleting `oauth:<server>` signs the user out.
   *
   * @example
   * await ctx.credentials.delete("oauth:crm");
   */
  delete(name: string): Promise<void>;
  /**
   * The names, sorted.
   *
   * @example
   * const names = await ctx.credentials.list();
   */
  list(): Promise<string[]>;
}

/** A client that is registered with the provider. Addresses that are left out are found by discovery. */
export interface OAuthSettings {
  clientId: string;
  clientSecret?: string;
  scopes?: string[];
  authorizationUrl?: string;
  tokenUrl?: string;
}

/** How a callback from a provider ended. */
export interface SignInResult {
  server: string;
  userId: string | undefined;
  /** Why the user is not signed in. The call that waited is then denied. */
  error?: string;
}

export const OAUTH_CALLBACK_PATH = "/v1/oauth/callback";

/** The start of the name under which a server's tokens are kept. */
export const OAUTH_PREFIX = "oauth:";

/** A server that signs users in. */
export interface OAuthServer {
  name: string;
  url: string;
  /** Absent if the client is to be registered by discovery. */
  client?: OAuthSettings;
}

/** One user's sign-ins. */
export interface UserOAuth {
  /** The access token, refreshed first if it has expired. */
  token(server: OAuthServer): Promise<string | undefined>;
  /** A token to use in place of `rejected`; `undefined` if the user must sign in again. */
  refresh(server: OAuthServer, rejected: string): Promise<string | undefined>;
  /** Gives the address that the person opens. `sessionId` is the root session's. */
  beginSignIn(server: OAuthServer, sessionId: string, wwwAuthenticate: string | undefined): Promise<string>;
}

/** The key under which `remoteAuth` finds the part of `ctx.credentials` that is not public. */
export const OAUTH = Symbol.for("belay.oauth");

export interface UserCredentials extends Credentials {
  readonly [OAUTH]: UserOAuth;
}

/** How long the address of a sign-in works. */
export const SIGN_IN_MS = 3_600_000;

/** Thrown out of a tool's `run`, it makes the call wait for a sign-in, and then run again. */
export class SignInRequired extends Error {
  override readonly name = "SignInRequired";
  readonly args: { url: string; server: string };

  constructor(server: string, url: string) {
    super(`The user must sign in to ${server}. Only a tool call can wait for that.`);
    this.args = { url, server };
  }
}

/**
 * Whether `error` is what `signIn` throws. A tool that catches errors must throw this one again.
 *
 * @example
 * if (isSignInRequired(error)) throw error;
 */
export function isSignInRequired(error: unknown): error is SignInRequired {
  try {
    return error instanceof SignInRequired;
  } catch {
    // Users' code can throw anything, such as a revoked proxy.
    return false;
  }
}

import { LRUCache } from "lru-cache";
import type { Context, ToolContext } from "../core/context.ts";
import {
  OAUTH,
  type OAuthServer,
  type OAuthSettings,
  SignInRequired,
  type UserCredentials,
} from "../core/credentials.ts";
import { BelayError, messageOf } from "../core/errors.ts";
import type { Awaitable } from "../core/json.ts";
import { createSecretMask, type SecretMask } from "./secret-mask.ts";

type HeaderValues = Record<string, string | number | boolean | undefined>;

/** A text may hold `${credential:name}`. A header whose value is `undefined` is not sent. */
export type RemoteHeaders = HeaderValues | ((ctx: Context) => Awaitable<HeaderValues>);

export interface RemoteAuthSettings {
  /** The server's name, as errors and the credential `oauth:<name>` have it. */
  name: string;
  /** Discovery starts from this address, and a token is given only for its origin. */
  url: string;
  headers?: RemoteHeaders;
  oauth?: boolean | OAuthSettings;
}

/** One user's access to one server, for one tool call or one listing. */
export interface RemoteAccess {
  /** With the access token, if the user is signed in. Send them to no other origin. */
  readonly headers: Record<string, string>;
  /** The names in the settings' `headers`, in lower case. It has those with no value for this user too. */
  readonly headerNames: string[];
  /** Says which credential the user lacks. Nothing may be sent then. */
  readonly missing: string | undefined;
  /** The server has `oauth`, and the user has no token that works. */
  readonly needsSignIn: boolean;
  /** Takes the user's secrets out of a text. */
  redact(text: string): string;
  /** Takes them out of every string of a JSON value. */
  redactIn<T>(json: T): T;
  /** Call it after a 401. `true` means that `headers` have a new token. It refreshes only once. */
  refresh(): Promise<boolean>;
  /** Always throws. Let the error leave the tool's `run`: the call waits for the person, and then runs again. */
  signIn(wwwAuthenticate?: string | null): Promise<never>;
  /** Call it after a 403. If the server wants more scopes, it throws as `signIn` does, once for each tool call. */
  askForScopes(wwwAuthenticate?: string | null): Promise<void>;
  /** Sends a request from a tool. After a 401 it refreshes and sends again. It asks for a sign-in if one is needed. */
  send(request: (headers: Record<string, string>) => Promise<Response>): Promise<Response>;
}

export interface RemoteAuth {
  /** Users must share no connection to this server, and nothing that it answered. */
  readonly isPerUser: boolean;
  /** Never waits for a person, so `prepare` may call it. */
  forUser(ctx: Context): Promise<RemoteAccess>;
}

const CREDENTIAL = /\$\{credential:([^}]*)\}/g;
const HEADER_VALUE = /^[\t\x20-\x7e\x80-\xff]*$/;
/** Other headers, such as `Accept`, hold words that must stay readable in results. */
const SECRET_HEADER = /auth|key|token|secret|cookie|pass|session|signature/i;
const LACKS_SCOPE = /\berror\s*=\s*"?insufficient_scope\b/i;
const MAX_CALLS_ASKING_FOR_SCOPES = 1000;

/**
 * Whether a text holds `${credential:name}`.
 *
 * @example
 * usesCredential("Bearer ${credential:wiki}"); // true
 */
export const usesCredential = (text: unknown): boolean => typeof text === "string" && text.includes("${credential:");

/** Calls a `headers` function. The credentials that it reads join `mask`, and are hidden if it throws. */
async function callForHeaders(
  headersOf: (ctx: Context) => Awaitable<HeaderValues>,
  ctx: Context,
  mask: SecretMask,
): Promise<HeaderValues> {
  async function get(name: string): Promise<string | undefined> {
    const secret = await ctx.credentials.get(name);
    if (secret !== undefined) mask.add(secret);
    return secret;
  }
  // The copy keeps the getters of `ctx`, some of which come through its prototype.
  const watched: Context = Object.create(Object.getPrototypeOf(ctx), {
    ...Object.getOwnPropertyDescriptors(ctx),
    credentials: { value: { ...ctx.credentials, get }, enumerable: true },
  });
  try {
    return await headersOf(watched);
  } catch (error) {
    const message = mask.hide(messageOf(error));
    throw message === messageOf(error) ? error : new Error(message);
  }
}

/** A server's headers for one user, or else the name of a credential that the user lacks. */
async function resolveHeaders(
  { name: server, headers: given = {} }: RemoteAuthSettings,
  ctx: Context,
  mask: SecretMask,
): Promise<{ headers: Record<string, string>; headerNames: string[]; lacking?: string }> {
  const isFunction = typeof given === "function";
  const headers: Record<string, string> = {};
  const templates = (isFunction ? await callForHeaders(given, ctx, mask) : given) ?? {};
  const headerNames = Object.keys(templates).map((name) => name.toLowerCase());
  for (const [header, template] of Object.entries(templates)) {
    if (template === undefined || template === null) continue;
    let value = String(template);
    const values = new Map<string, string>();
    // What a function returns may be a user's text, which must not name a credential.
    for (const [, name] of isFunction ? [] : value.matchAll(CREDENTIAL)) {
      const secret = await ctx.credentials.get(name!);
      if (secret === undefined) return { headers: {}, headerNames, lacking: name };
      mask.add(secret);
      values.set(name!, secret.trim());
    }
    value = value.replace(CREDENTIAL, (reference, name) => values.get(name) ?? reference).trim();
    // Node's own error for this would quote the value.
    if (!HEADER_VALUE.test(value)) {
      throw new BelayError(
        "invalid_input",
        `The header ${header} of ${server} has a line break, or another character that a header cannot hold. Correct the value or credential that it comes from.`,
      );
    }
    if (SECRET_HEADER.test(header)) mask.add(value);
    headers[header] = value;
  }
  return { headers, headerNames };
}

function withToken(headers: Record<string, string>, token: string | undefined): Record<string, string> {
  if (token === undefined) return { ...headers };
  const others = Object.entries(headers).filter(([name]) => name.toLowerCase() !== "authorization");
  return { ...Object.fromEntries(others), Authorization: `Bearer ${token}` };
}

async function openAccess(
  settings: RemoteAuthSettings,
  ctx: Context,
  askedForScopes: LRUCache<string, true>,
): Promise<RemoteAccess> {
  const { name, url, oauth } = settings;
  const server: OAuthServer = { name, url, client: typeof oauth === "object" ? oauth : undefined };
  const signIns = oauth ? (ctx.credentials as UserCredentials)[OAUTH] : undefined;
  const mask = createSecretMask();
  const { headers, headerNames, lacking } = await resolveHeaders(settings, ctx, mask);
  let token = await signIns?.token(server);
  if (token) mask.add(token);
  let hasRefreshed = false;

  const access: RemoteAccess = {
    get headers() {
      return withToken(headers, token);
    },
    headerNames,
    missing:
      lacking === undefined
        ? undefined
        : `${name} needs the credential "${lacking}", which this user has not set. It is set on the console's Connections page, or with PUT /v1/agents/{agent}/credentials/${lacking}.`,
    get needsSignIn() {
      return signIns !== undefined && token === undefined;
    },
    redact: mask.hide,
    redactIn: mask.hideIn,

    async refresh() {
      if (!signIns || token === undefined || hasRefreshed) return false;
      hasRefreshed = true;
      token = await signIns.refresh(server, token);
      if (token) mask.add(token);
      return token !== undefined;
    },

    async signIn(wwwAuthenticate) {
      if (!signIns) throw new BelayError("invalid_config", `${name} asks for a sign-in. Give it headers, or oauth.`);
      // Whoever opens the address would give their account to the whole group.
      if (ctx.extra?.channel?.isGroup) {
        throw new BelayError("forbidden", `A group cannot sign in to ${name}. Ask in a direct chat.`);
      }
      const sessionId = ctx.parent?.rootSessionId ?? ctx.sessionId;
      throw new SignInRequired(name, await signIns.beginSignIn(server, sessionId, wwwAuthenticate ?? undefined));
    },

    async askForScopes(wwwAuthenticate) {
      const call = (ctx as Partial<ToolContext>).idempotencyKey;
      if (!signIns || !call || !LACKS_SCOPE.test(wwwAuthenticate ?? "") || askedForScopes.has(call)) return;
      askedForScopes.set(call, true);
      await access.signIn(wwwAuthenticate);
    },

    async send(request) {
      if (access.missing) throw new BelayError("invalid_config", access.missing);
      for (;;) {
        const response = await request(access.headers);
        const challenge = response.headers.get("www-authenticate");
        if (response.status === 403) {
          await access.askForScopes(challenge).catch(async (error) => {
            await response.body?.cancel().catch(() => {});
            throw error;
          });
        }
        if (response.status !== 401 || !signIns) return response;
        await response.body?.cancel().catch(() => {});
        if (!(await access.refresh())) return access.signIn(challenge);
      }
    },
  };
  return access;
}

/**
 * Gives each user's headers and token for a remote server.
 *
 * @example
 * const crm = remoteAuth({ name: "crm", url, oauth: true });
 * // In a tool's run:
 * const access = await crm.forUser(ctx);
 * const response = await access.send((headers) => fetch(url, { headers, redirect: "error" }));
 */
export function remoteAuth(settings: RemoteAuthSettings): RemoteAuth {
  const { headers = {}, oauth } = settings;
  // If a sign-in did not give a call the scopes that it needs, asking again will not.
  const askedForScopes = new LRUCache<string, true>({ max: MAX_CALLS_ASKING_FOR_SCOPES });
  return {
    isPerUser: Boolean(oauth) || typeof headers === "function" || Object.values(headers).some(usesCredential),
    forUser: (ctx) => openAccess(settings, ctx, askedForScopes),
  };
}

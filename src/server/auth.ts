import { isUtf8 } from "node:buffer";
import { createHash, timingSafeEqual } from "node:crypto";
import { HttpError } from "../http/errors.ts";
import { id } from "../lib/check.ts";
import type { ApiKey, AuthSettings, JwtSettings } from "./settings.ts";

export interface Identity {
  /** With `auth`, it is `undefined` only for a trusted key that names no user. */
  userId: string | undefined;
  /** The caller has a trusted key, or the server has no `auth`. */
  trusted: boolean;
}

/** Says who the caller is, or throws. */
export type Authenticate = (headers: Headers) => Promise<Identity>;

/** Throws 403 unless the caller is trusted. `what` begins the message. */
export function requireTrusted(trusted: boolean, what: string): void {
  if (!trusted) throw new HttpError("forbidden", `${what} needs a trusted key (auth.apiKeys[].trusted).`);
}

export const unauthorized = (message: string): HttpError =>
  new HttpError("unauthorized", message, { headers: { "www-authenticate": "Bearer" } });

export function bearerToken(headers: Headers): string | undefined {
  return headers.get("authorization")?.match(/^Bearer +(\S+)$/i)?.[1];
}

const digest = (text: string) => createHash("sha256").update(text).digest();

/** Compares the token's hash with every key's hash, so that the time taken reveals nothing about the keys. */
export function keyFinder<K extends { key: string }>(keys: K[]): (token: string) => K | undefined {
  const known = keys.map((entry) => ({ entry, hash: digest(entry.key) }));
  return (token) => {
    const hash = digest(token);
    return known.filter((each) => timingSafeEqual(each.hash, hash))[0]?.entry;
  };
}

function userFromHeader(headers: Headers): string | undefined {
  const sent = headers.get("x-user-id");
  if (sent === null) return undefined;
  // A header's bytes arrive as Latin-1, and nearly every client that sends more than ASCII means UTF-8.
  const bytes = Buffer.from(sent, "latin1");
  const user = isUtf8(bytes) ? bytes.toString() : sent;
  if (id(user, []).length) throw new HttpError("invalid_input", "X-User-Id must be text of 1 to 256 characters.");
  return user;
}

async function jwtReader({ jwksUrl, issuer, audience, userClaim = "sub" }: JwtSettings) {
  const { createRemoteJWKSet, errors, jwtVerify } = await import("jose");
  const keySet = createRemoteJWKSet(new URL(jwksUrl));
  const tokenErrors = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];

  // An issuer that is down gives 503 and not 401, so that clients do not sign their users out.
  const signingKey = (...args: Parameters<typeof keySet>) =>
    keySet(...args).catch((cause) => {
      if (tokenErrors.some((fault) => cause instanceof fault)) throw cause;
      throw new HttpError("auth_unavailable", "The keys that sign tokens cannot be fetched. Try again shortly.", {
        cause,
      });
    });

  return async (token: string): Promise<string> => {
    const rules = { issuer, audience, clockTolerance: 5 };
    const { payload } = await jwtVerify(token, signingKey, rules).catch((error) => {
      if (error instanceof HttpError) throw error;
      if (error instanceof errors.JWTExpired) throw unauthorized("The token has expired.");
      if (error instanceof errors.JWTClaimValidationFailed) {
        throw unauthorized(`The token's "${error.claim}" claim is not one that this server accepts.`);
      }
      throw unauthorized("The token is not valid.");
    });
    const claim = payload[userClaim];
    const user = Number.isSafeInteger(claim) ? String(claim) : claim;
    if (id(user, []).length) throw unauthorized(`The token's "${userClaim}" claim does not name a user.`);
    return user as string;
  };
}

export async function createAuthenticator(auth: AuthSettings | undefined): Promise<Authenticate> {
  if (!auth) return async (headers) => ({ userId: userFromHeader(headers), trusted: true });
  const findKey = keyFinder<ApiKey>(auth.apiKeys ?? []);
  const readJwt = auth.jwt && (await jwtReader(auth.jwt));

  return async (headers) => {
    const token = bearerToken(headers);
    if (!token) throw unauthorized("Send a key or token in the header Authorization: Bearer <token>.");
    const key = findKey(token);
    if (key?.trusted) return { userId: userFromHeader(headers) ?? key.user, trusted: true };
    if (key) return { userId: key.user, trusted: false };
    if (readJwt) return { userId: await readJwt(token), trusted: false };
    throw unauthorized("The API key is not known.");
  };
}

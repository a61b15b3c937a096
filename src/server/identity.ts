import { isUtf8 } from "node:buffer";
import { createHash, timingSafeEqual } from "node:crypto";
import { HttpError } from "../http/errors.ts";
import { id } from "../lib/check.ts";
import type { ApiKey, AuthSettings, JwtSettings } from "./settings.ts";

/** Gives the caller's user, or throws. Behind `auth` only a trusted key that names no one has none. */
export type Identify = (headers: Headers) => Promise<string | undefined>;

export const unauthorized = (message: string): HttpError =>
  new HttpError("unauthorized", message, { headers: { "www-authenticate": "Bearer" } });

export function bearerToken(headers: Headers): string | undefined {
  return headers.get("authorization")?.match(/^Bearer +(\S+)$/i)?.[1];
}

const digest = (text: string) => createHash("sha256").update(text).digest();

/** Compares digests, and all of them, so that the time taken tells nothing of any key's length, text or place. */
export function keyFinder<K extends { key: string }>(keys: K[]): (token: string) => K | undefined {
  const known = keys.map((entry) => ({ entry, hash: digest(entry.key) }));
  return (token) => {
    const hash = digest(token);
    return known.filter((each) => timingSafeEqual(each.hash, hash))[0]?.entry;
  };
}

function namedUser(headers: Headers): string | undefined {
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
  const published = createRemoteJWKSet(new URL(jwksUrl));
  const tokenFaults = [errors.JWKSNoMatchingKey, errors.JWKSMultipleMatchingKeys, errors.JOSENotSupported];

  // An issuer that is down is no reason to sign a user out, so it is told apart from a bad token.
  const signingKey = (...args: Parameters<typeof published>) =>
    published(...args).catch((cause) => {
      if (tokenFaults.some((fault) => cause instanceof fault)) throw cause;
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

export async function createIdentity(auth: AuthSettings | undefined): Promise<Identify> {
  if (!auth) return async (headers) => namedUser(headers);
  const findKey = keyFinder<ApiKey>(auth.apiKeys ?? []);
  const readJwt = auth.jwt && (await jwtReader(auth.jwt));

  return async (headers) => {
    const token = bearerToken(headers);
    if (!token) throw unauthorized("Send a key or token in the header Authorization: Bearer <token>.");
    const key = findKey(token);
    if (key) return key.trusted ? (namedUser(headers) ?? key.user) : key.user;
    if (readJwt) return readJwt(token);
    throw unauthorized("The API key is not known.");
  };
}

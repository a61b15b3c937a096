import { createHash, timingSafeEqual } from "node:crypto";
import { identityFromHostApp } from "./identity/host-app.ts";
import { authOf, type Identity, unauthorized } from "./identity/identity.ts";
import { createJwtVerifier, identityFromClaims } from "./identity/jwt.ts";
import { identityFromHeaders } from "./identity/trusted-headers.ts";
import type { ApiKey, AuthSettings } from "./options.ts";
import type { Settings } from "./settings.ts";

/** Says who the caller is, or throws. */
export type Authenticate = (request: Request) => Promise<Identity>;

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

/** Tries the keys, then the JWT, then `auth.authenticate`. */
export async function createAuthenticator(auth: AuthSettings | undefined, settings: Settings): Promise<Authenticate> {
  if (!auth) return async ({ headers }) => identityFromHeaders(headers);
  const { apiKeys = [], jwt, authenticate } = auth;
  const findKey = keyFinder<ApiKey>(apiKeys);
  const verifyJwt = jwt && (await createJwtVerifier(jwt));

  async function fromHostApp(request: Request, refusal: unknown): Promise<Identity> {
    const identity = authenticate && (await identityFromHostApp(authenticate, request, settings));
    if (!identity) throw refusal;
    return identity;
  }

  return async (request) => {
    const token = bearerToken(request.headers);
    if (!token) {
      const how = "a key or token in the header Authorization: Bearer <token>.";
      return fromHostApp(request, unauthorized(authenticate ? `Sign in, or send ${how}` : `Send ${how}`));
    }
    const key = findKey(token);
    if (key?.trusted) return identityFromHeaders(request.headers, key);
    if (key) return { userId: key.user, auth: authOf(key), trusted: false };
    if (!verifyJwt) return fromHostApp(request, unauthorized("The API key is not known."));
    // A valid token that lacks a claim is refused, and is not passed on to the host app.
    return verifyJwt(token).then(
      (claims) => identityFromClaims(claims, jwt),
      (refusal) => fromHostApp(request, refusal),
    );
  };
}

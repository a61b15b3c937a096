import { isRecord, type Json } from "../../core/json.ts";
import { HttpError } from "../../http/errors.ts";
import { id, listOf } from "../../lib/check.ts";
import type { JwtSettings } from "../options.ts";
import { authOf, type Identity, unauthorized } from "./identity.ts";

type Claims = Record<string, Json>;

/** The returned function verifies a token and gives its claims, or throws. */
export async function createJwtVerifier({ jwksUrl, issuer, audience }: JwtSettings) {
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

  return async (token: string): Promise<Claims> => {
    const rules = { issuer, audience, clockTolerance: 5 };
    const { payload } = await jwtVerify(token, signingKey, rules).catch((error) => {
      if (error instanceof HttpError) throw error;
      if (error instanceof errors.JWTExpired) throw unauthorized("The token has expired.");
      if (error instanceof errors.JWTClaimValidationFailed) {
        throw unauthorized(`The token's "${error.claim}" claim is not one that this server accepts.`);
      }
      throw unauthorized("The token is not valid.");
    });
    return payload as Claims;
  };
}

/** The claim of that name; or else a nested one, such as `realm_access.roles`. A name that is a URL has dots too. */
function claimAt(claims: Claims, name: string): unknown {
  if (Object.hasOwn(claims, name)) return claims[name];
  let value: unknown = claims;
  for (const step of name.split(".")) value = isRecord(value) && Object.hasOwn(value, step) ? value[step] : undefined;
  return value;
}

function idClaim(claims: Claims, name: string, what: "user" | "tenant"): string {
  const claim = claimAt(claims, name);
  const value = Number.isSafeInteger(claim) ? String(claim) : claim;
  if (id(value, []).length) throw unauthorized(`The token's "${name}" claim does not name a ${what}.`);
  return value as string;
}

function rolesClaimOf(claims: Claims, name: string): string[] {
  const claim = claimAt(claims, name) ?? [];
  const roles = typeof claim === "string" ? claim.split(/[\s,]+/).filter(Boolean) : claim;
  if (listOf(id)(roles, []).length) throw unauthorized(`The token's "${name}" claim is not a list of roles.`);
  return roles as string[];
}

export function identityFromClaims(
  claims: Claims,
  { userClaim = "sub", rolesClaim, tenantClaim }: JwtSettings,
): Identity {
  const userId = idClaim(claims, userClaim, "user");
  const roles = rolesClaim === undefined ? [] : rolesClaimOf(claims, rolesClaim);
  const tenant = tenantClaim === undefined ? undefined : idClaim(claims, tenantClaim, "tenant");
  return { userId, auth: authOf({ roles, tenant, claims }), trusted: false };
}

import type { Auth } from "../../core/auth.ts";
import { HttpError } from "../../http/errors.ts";

/** Who the server takes the caller of one request to be. */
export interface Identity {
  /** With `auth`, it is `undefined` only for a trusted key that names no user. */
  userId: string | undefined;
  auth: Auth;
  /** The caller has a trusted key, or the server has no `auth`. */
  trusted: boolean;
  /** The user was named by a trusted key that has a tenant, so must be one of that tenant's. */
  namedByTenant?: boolean;
}

/** Leaves out the fields that have no value. */
export function authOf({ roles = [], tenant, claims }: Partial<Auth>): Auth {
  return { roles: [...roles], ...(tenant !== undefined && { tenant }), ...(claims && { claims }) };
}

/** Throws 403 unless the caller is trusted. `what` begins the message. */
export function requireTrusted(trusted: boolean, what: string): void {
  if (!trusted) throw new HttpError("forbidden", `${what} needs a trusted key (auth.apiKeys[].trusted).`);
}

export const unauthorized = (message: string): HttpError =>
  new HttpError("unauthorized", message, { headers: { "www-authenticate": "Bearer" } });

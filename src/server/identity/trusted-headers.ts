import { isUtf8 } from "node:buffer";
import { HttpError } from "../../http/errors.ts";
import { id } from "../../lib/check.ts";
import type { ApiKey } from "../options.ts";
import { authOf, type Identity } from "./identity.ts";

function headerText(headers: Headers, name: string): string | undefined {
  const sent = headers.get(name);
  if (sent === null) return undefined;
  // A header's bytes arrive as Latin-1, and nearly every client that sends more than ASCII means UTF-8.
  const bytes = Buffer.from(sent, "latin1");
  return isUtf8(bytes) ? bytes.toString() : sent;
}

function checkedId(what: string, value: string): string {
  if (id(value, []).length) throw new HttpError("invalid_input", `${what} must be text of 1 to 256 characters.`);
  return value;
}

/** An empty header is refused. Taken as no tenant, it would let the caller's roles reach every tenant. */
function idFrom(headers: Headers, name: string): string | undefined {
  const value = headerText(headers, name);
  return value === undefined ? undefined : checkedId(name, value);
}

function rolesFrom(headers: Headers): string[] | undefined {
  const roles = headerText(headers, "X-User-Roles")
    ?.split(",")
    .map((role) => role.trim());
  return roles?.filter(Boolean).map((role) => checkedId("Each role in X-User-Roles", role));
}

/** The caller whom a trusted back end names. The key's own user, roles and tenant stand for a header that is absent. */
export function identityFromHeaders(headers: Headers, key: Partial<ApiKey> = {}): Identity {
  const tenant = idFrom(headers, "X-Tenant") ?? key.tenant;
  if (key.tenant !== undefined && tenant !== key.tenant) {
    throw new HttpError("forbidden", "This key belongs to one tenant, and X-Tenant names another.");
  }
  const userId = idFrom(headers, "X-User-Id") ?? key.user;
  return {
    userId,
    auth: authOf({ roles: rolesFrom(headers) ?? key.roles, tenant }),
    trusted: true,
    namedByTenant: key.tenant !== undefined && userId !== key.user,
  };
}

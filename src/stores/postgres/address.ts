import { BelayError } from "../../core/errors.ts";

export interface Address {
  /** For `pg`, without Belay's own parameters. */
  connectionString: string;
  /** For messages. It holds no password. */
  name: string;
  password: string;
  schema: string;
  poolSize: number;
}

const invalidUrl = (problem: string) => new BelayError("invalid_config", `The store's postgres:// URL ${problem}.`);

const MALFORMED =
  "is malformed. Write postgres://user:password@host:5432/database, and percent-encode any / ? # @ or % in the password";

/** Reads one of Belay's own parameters, and removes it from `url`. */
function takeParameter(url: URL, parameter: string): string | undefined {
  const value = url.searchParams.get(parameter) ?? undefined;
  if (value !== undefined) url.searchParams.delete(parameter);
  return value;
}

/** Reads `postgres://user:password@host:5432/database?schema=belay&pool_size=6`. */
export function readAddress(location: string): Address {
  // `URL` refuses a user without a host, which is how a socket's folder is given:
  // postgres://user@/db?host=/run/postgresql
  const hasNoHost = /^[^/]+\/\/[^/?#]*@\//.test(location);
  let url: URL;
  let password: string;
  try {
    url = new URL(hasNoHost ? location.trim().replace("@/", "@localhost/") : location.trim());
    password = decodeURIComponent(url.password) || (url.searchParams.get("password") ?? "");
  } catch {
    throw invalidUrl(MALFORMED);
  }
  // After an unescaped / ? or #, the rest of a password would be read as the path or query, which messages show.
  if (url.hash || url.pathname.includes("@") || /^\?[^=]*@/.test(url.search)) throw invalidUrl(MALFORMED);

  const schema = takeParameter(url, "schema") ?? "belay";
  if (!/^[a-z_][a-z0-9_]{0,31}$/.test(schema)) {
    throw invalidUrl("has a wrong schema. Use up to 32 lower-case letters, digits and _, starting with a letter");
  }
  const poolSize = Number(takeParameter(url, "pool_size") ?? 6);
  if (!Number.isInteger(poolSize) || poolSize < 2 || poolSize > 1000) {
    throw invalidUrl("has a wrong pool_size. Use a whole number from 2 to 1000");
  }
  const name = `The store postgres://${url.username && `${url.username}@`}${url.host}${url.pathname}`;
  return { connectionString: url.href, name, password, schema, poolSize };
}

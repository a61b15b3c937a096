import { BelayError, messageOf } from "../../core/errors.ts";
import type { Address } from "./address.ts";

/** PostgreSQL's SQLSTATE, or Node's name for a network error. */
export const codeOf = (error: unknown): string => String((error as { code?: unknown } | undefined)?.code ?? "");

/** A deadlock or a serialization failure. The transaction was rolled back, and can run again. */
export const isRolledBack = (error: unknown): boolean => /^(40001|40P01)$/.test(codeOf(error));

/** One connection was lost. Another may still work. */
export const isConnectionLost = (error: unknown): boolean =>
  /^(ECONNRESET|EPIPE|57P01)$/.test(codeOf(error)) || /terminated unexpectedly|not queryable/.test(messageOf(error));

/** The server, the database or the user has no connection to spare. Nothing was sent. */
export const isTooManyConnections = (error: unknown): boolean => codeOf(error) === "53300";

export const isDiskFull = (error: unknown): boolean => codeOf(error) === "53100";

/** The server did not answer in time, and is unlikely to answer the next query either. */
export const isTimeout = (error: unknown): boolean => !codeOf(error) && /timeout/i.test(messageOf(error));

/** Advice for errors that a retry does not fix, by their code. */
const PERMANENT_ERRORS: [RegExp, string][] = [
  [/^28/, "Check the user and the password in its URL."],
  [/^3D000$/, "Create the database, or correct its name in the URL."],
  [/^42501$/, "Its user needs the right to create schemas in the database, and to use Belay's."],
  [/^53100$/, "Its disk is full. Free some space; what it holds is safe."],
  [/^25006$/, "It is read-only. Point the URL at the primary server."],
  [/^XX00[12]$/, "It is corrupt. Restore it from a backup."],
  [/^(42P07|42723)$/, "Its schema holds another program's tables. Name an empty one with ?schema= in the URL."],
  [/^(3F000|42P01|42883)$/, "Belay's tables are gone. Restore them, or start Belay again to make empty ones."],
  [/CERT|SELF_SIGNED|UNABLE_TO_VERIFY/, "Check sslmode and sslrootcert in its URL."],
];

/**
 * The SQLSTATE classes for connections, rollbacks, resources, locks and shutdowns; Node's network errors; and no code.
 */
const isTransient = (code: string) => /^(08|40|53|55P03|57|25P03|E[A-Z_]+$|$)/.test(code);

/** Turns a driver's error into one that names the store and the fix, and never shows the password. */
export function toStoreError({ name, password }: Address, error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  const code = codeOf(error);
  const raw = error instanceof AggregateError ? error.errors.map(messageOf).join(", ") : messageOf(error);
  // The error itself is not kept as the cause: those of `pg` can hold the client, and with it the password.
  const message = password ? raw.replaceAll(password, "***") : raw;
  const cause = Object.assign(new Error(message), { code });
  // The driver reports a missing password itself, with no SQLSTATE. Class 28 is the server's for a wrong one.
  const adviceCode = /SASL|password must/.test(raw) ? "28" : code;
  const advice = PERMANENT_ERRORS.find(([pattern]) => pattern.test(adviceCode))?.[1];
  if (advice || !isTransient(code))
    return new BelayError("store_error", `${name} failed: ${message}. ${advice ?? ""}`.trim(), { cause });
  const fix = isTooManyConnections(error)
    ? "Lower pool_size in its URL, or raise max_connections."
    : "Check that it is running, and try again.";
  return new BelayError("store_unavailable", `${name} is unavailable: ${message}. ${fix}`, { cause });
}

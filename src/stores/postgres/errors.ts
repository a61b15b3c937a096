import { BelayError, messageOf } from "../../core/errors.ts";
import type { Address } from "./address.ts";

/** PostgreSQL's SQLSTATE, or Node's name for a network error. */
export const codeOf = (error: unknown): string => String((error as { code?: unknown } | undefined)?.code ?? "");

/** The transaction was undone for another's sake, and can simply run again. */
export const wasUndone = (error: unknown): boolean => /^(40001|40P01)$/.test(codeOf(error));

/** One connection was cut. Another may well work. */
export const wasCut = (error: unknown): boolean =>
  /^(ECONNRESET|EPIPE|57P01)$/.test(codeOf(error)) || /terminated unexpectedly|not queryable/.test(messageOf(error));

/** The server, the database or the user has no connection to spare. Nothing was sent. */
export const wasFull = (error: unknown): boolean => codeOf(error) === "53300";

/** The server did not answer in time, and is unlikely to answer the next query either. */
export const wasSilent = (error: unknown): boolean => !codeOf(error) && /timeout/i.test(messageOf(error));

const LASTING: [RegExp, string][] = [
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

/** Connection, rollback, resources, lock and operator classes; and Node's errors, which are no SQLSTATE. */
const isPassing = (code: string) => /^(08|40|53|55P03|57|25P03|E[A-Z_]+$|$)/.test(code);

export function explain({ name, password }: Address, error: unknown): BelayError {
  if (error instanceof BelayError) return error;
  const code = codeOf(error);
  const raw = error instanceof AggregateError ? error.errors.map(messageOf).join(", ") : messageOf(error);
  // The error itself is not kept as the cause: those of `pg` can hold the client, and with it the password.
  const said = password ? raw.replaceAll(password, "***") : raw;
  const cause = Object.assign(new Error(said), { code });
  const advice = LASTING.find(([pattern]) => pattern.test(/SASL|password must/.test(raw) ? "28" : code))?.[1];
  if (advice || !isPassing(code))
    return new BelayError("store_error", `${name} failed: ${said}. ${advice ?? ""}`.trim(), { cause });
  const next = wasFull(error)
    ? "Lower pool_size in its URL, or raise max_connections."
    : "Check that it is running, and try again.";
  return new BelayError("store_unavailable", `${name} is unavailable: ${said}. ${next}`, { cause });
}

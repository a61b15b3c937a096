import type { Delivery, SessionKey, Summary } from "../../core/store.ts";
import { encode, keyRow } from "../columns.ts";
import { digest, keyDigest } from "./database.ts";

// Builds the JSON arguments of the SQL functions in functions.ts.

/** Each row becomes an object with a field for each column. */
export function rowsArgument(columns: readonly string[], rows: readonly unknown[][]): string {
  return JSON.stringify(rows.map((row) => Object.fromEntries(columns.map((column, at) => [column, row[at]]))));
}

export function idsArgument(key: SessionKey): Record<string, string> {
  const [agent, userId, sessionId] = keyRow(key);
  return { key: keyDigest(key), owner: digest(key.agent, key.userId), agent, userId, sessionId };
}

export function deliveryArgument({ key, items, wakeInMs, ifExists }: Delivery): object {
  const rows = items.map(({ id, data }) => ({ digest: digest(id), id: encode(id), data }));
  return { ...idsArgument(key), items: rows, wakeInMs, ifExists };
}

export function summaryArgument({
  title,
  state,
  pending,
  parent,
  tenant,
  awaitsRole,
  failed,
  handedOff,
}: Summary): object {
  return {
    title: encode(title),
    state,
    pending,
    parent: parent === undefined ? undefined : encode(parent),
    tenant: tenant === undefined ? undefined : encode(tenant),
    awaitsRole: awaitsRole ? 1 : 0,
    failed: failed ? 1 : 0,
    handedOff: handedOff ? 1 : 0,
  };
}

import type { Delivery, SessionKey, StoredEntry, Summary } from "../../core/store.ts";
import { encode, keyRow } from "../columns.ts";
import type { Connection } from "./driver.ts";
import { removeSessionDocument } from "./passage-rows.ts";
import type { Transaction } from "./writer.ts";

// The steps that several operations share. Each runs inside its caller's transaction.

export const BY_KEY = "agent = ? AND user_id = ? AND session_id = ?";

export function sessionExists(db: Connection, incarnation: string): boolean {
  return db.get("SELECT 1 FROM sessions WHERE id = ?", Number(incarnation)) !== undefined;
}

export function findSession(db: Connection, key: SessionKey): number | undefined {
  return db.get<[number]>(`SELECT id FROM sessions WHERE ${BY_KEY}`, ...keyRow(key))?.[0];
}

export function insertSession(db: Connection, tx: Transaction, key: SessionKey): number {
  return db.run(
    "INSERT INTO sessions (agent, user_id, session_id, created_at, updated_at) VALUES (?, ?, ?, ?4, ?4)",
    ...keyRow(key),
    tx.now,
  ).lastInsertRowid;
}

/** Adds the entries that follow the session's head. Without `updatedAt`, the session keeps its place in lists. */
export function addEntries(db: Connection, session: number, entries: StoredEntry[], updatedAt?: number): void {
  let bytes = 0;
  for (const { seq, data } of entries) {
    db.run("INSERT INTO entries VALUES (? << 32 | ?, ?)", session, seq, data);
    bytes += Buffer.byteLength(data);
  }
  db.run(
    "UPDATE sessions SET head = head + ?, log_bytes = log_bytes + ?, updated_at = coalesce(?, updated_at) WHERE id = ?",
    entries.length,
    bytes,
    updatedAt ?? null,
    session,
  );
}

export function setSummary(db: Connection, session: number, summary: Summary): void {
  const { title, state, pending, parent, tenant, awaitsRole, failed, handedOff } = summary;
  db.run(
    `UPDATE sessions SET title = ?, state = ?, pending = ?, parent = ?, tenant = ?, awaits_role = ?, failed = ?,
       handed_off = ? WHERE id = ?`,
    encode(title),
    state,
    pending,
    parent === undefined ? null : encode(parent),
    tenant === undefined ? null : encode(tenant),
    awaitsRole ? 1 : 0,
    failed ? 1 : 0,
    handedOff ? 1 : 0,
    session,
  );
}

function hasInboxId(db: Connection, session: number, id: string): boolean {
  return db.get("SELECT 1 FROM inbox_ids WHERE session = ? AND id = ?", session, encode(id)) !== undefined;
}

export function deliver(db: Connection, tx: Transaction, { key, items, wakeInMs, ifExists }: Delivery): boolean {
  const existing = findSession(db, key);
  if (existing === undefined && ifExists) return false;
  if (existing !== undefined && items.some(({ id }) => hasInboxId(db, existing, id))) return false;
  const session = existing ?? insertSession(db, tx, key);
  const added = new Set<string>();
  for (const { id, data } of items) {
    if (added.has(id)) continue;
    added.add(id);
    db.run("INSERT INTO inbox (session, id, data) VALUES (?, ?, ?)", session, encode(id), data);
    db.run("INSERT INTO inbox_ids VALUES (?, ?, last_insert_rowid())", session, encode(id));
  }
  db.run(
    "UPDATE sessions SET arrivals = arrivals + 1, wake_at = min(coalesce(wake_at, ?1), ?1) WHERE id = ?2",
    tx.now + wakeInMs,
    session,
  );
  tx.changed(key);
  return true;
}

export function consume(db: Connection, session: number, id: string): void {
  const item = [session, encode(id)];
  db.run("DELETE FROM inbox WHERE position = (SELECT position FROM inbox_ids WHERE session = ? AND id = ?)", ...item);
  db.run("INSERT OR REPLACE INTO inbox_ids VALUES (?, ?, NULL)", ...item);
}

export function removeSession(db: Connection, session: number): void {
  const [indexed] = db.get<[number]>("DELETE FROM sessions WHERE id = ? RETURNING indexed_to", session)!;
  db.run("DELETE FROM entries WHERE id BETWEEN ?1 << 32 AND ?1 << 32 | 0xffffffff", session);
  for (const table of ["checkpoints", "inbox", "inbox_ids"]) db.run(`DELETE FROM ${table} WHERE session = ?`, session);
  removeSessionDocument(db, session);
  if (!indexed) return;
  db.run("DELETE FROM search_terms WHERE rowid IN (SELECT id FROM search_entries WHERE session = ?)", session);
  db.run("DELETE FROM search_entries WHERE session = ?", session);
}

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { BelayError } from "../core/errors.ts";
import { isPostgresUrl } from "./open.ts";
import { readAddress } from "./postgres/address.ts";
import { addAuditRows } from "./postgres/audit.ts";
import { createDatabase } from "./postgres/database.ts";
import { type CopyOutcome, copyFile, copySession } from "./postgres/migration-target.ts";
import { ensureSchema } from "./postgres/schema.ts";
import { addCallRows } from "./postgres/usage.ts";
import { openSnapshot, type Snapshot } from "./sqlite/snapshot.ts";

export interface MigrationCounts {
  copied: number;
  /** Copied by an earlier run, and the same in the source since. */
  unchanged: number;
  /** Different on both sides, and left as they are in the target. */
  conflicts: string[];
}

function count(counts: MigrationCounts, outcome: CopyOutcome, names: string[]): void {
  if (outcome === "conflict") counts.conflicts.push(names.map((name) => JSON.stringify(name)).join(" "));
  else counts[outcome]++;
}

function openSource(from: string): Promise<Snapshot> {
  const path = resolve(from);
  if (!existsSync(path)) throw new BelayError("not_found", `There is no store at ${path}. Check the path.`);
  return openSnapshot(path);
}

/** The names of the agents that have a session in a SQLite store. */
export async function agentsIn(from: string): Promise<string[]> {
  const source = await openSource(from);
  try {
    return source.agents().filter((name) => !name.endsWith("/jobs"));
  } finally {
    source.close();
  }
}

/**
 * Copies every agent's sessions, background work, usage, audit and files from a SQLite store, as it stands at one moment, to
 * PostgreSQL. Each is copied whole or not at all. A later run copies what has changed in the source, and overwrites
 * nothing that has changed in the target.
 */
export async function migrateStore({
  from,
  to,
}: {
  from: string;
  to: string;
}): Promise<{ sessions: MigrationCounts; files: MigrationCounts }> {
  if (from.includes("://") || !isPostgresUrl(to)) {
    throw new BelayError("invalid_config", "A migration goes from the path of a SQLite store to a postgres:// URL.");
  }
  const address = readAddress(to);
  const source = await openSource(from);
  const target = createDatabase(address);
  try {
    await ensureSchema(target);
    const sessions: MigrationCounts = { copied: 0, unchanged: 0, conflicts: [] };
    const files: MigrationCounts = { copied: 0, unchanged: 0, conflicts: [] };
    for (const page of source.calls()) await addCallRows(target, page);
    for (const page of source.audit()) await addAuditRows(target, page);
    // Files before sessions, because a worker may run a session as soon as it is copied.
    for (const file of source.files()) {
      count(files, await copyFile(target, file), [file.scope.agent, file.scope.userId, file.scope.area, file.path]);
    }
    for (const session of source.sessions()) {
      const { agent, userId, sessionId } = session.record.key;
      count(sessions, await copySession(target, session), [agent, userId, sessionId]);
    }
    return { sessions, files };
  } finally {
    source.close();
    await target.close();
  }
}

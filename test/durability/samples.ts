// What the tests of every format's samples share.
import { copyFileSync, readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { connect } from "../../src/stores/sqlite/driver.ts";
import { sqliteFile } from "../agents.ts";
import { sql } from "../postgres.ts";

/** Opening a store changes it, so tests open a copy. */
export function copyOfSample(file: URL): string {
  const path = sqliteFile();
  copyFileSync(file, path);
  return path;
}

export const sampleFile = (format: number, name: string) => new URL(`format-${format}/${name}`, import.meta.url);
export const sampleExport = (format: number) => readFileSync(sampleFile(format, "export.jsonl"), "utf8");

export const kinds = (things) => [...new Set(things.map(({ type }) => type))].sort().join(" ");

export const factsIn = (exported: string) =>
  exported
    .trim()
    .split("\n")
    .flatMap((line) => JSON.parse(line).facts ?? []);

export function connectTo(path: string) {
  const db = connect(path);
  onTestFinished(() => db.close());
  return db;
}

export const sqliteSchema = (path: string) => connectTo(path).all("SELECT name, sql FROM sqlite_schema ORDER BY name");

const POSTGRES_SCHEMA = `
  SELECT pg_get_functiondef(oid) AS text FROM pg_proc WHERE pronamespace = 'belay'::regnamespace
  UNION ALL SELECT indexdef FROM pg_indexes WHERE schemaname LIKE 'belay%'
  UNION ALL SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
  UNION ALL SELECT conname || pg_get_constraintdef(oid) FROM pg_constraint WHERE connamespace = 'belay'::regnamespace
  UNION ALL SELECT concat_ws(' ', table_name, ordinal_position, column_name, data_type, is_nullable, column_default, collation_name)
    FROM information_schema.columns WHERE table_schema = 'belay'
  UNION ALL SELECT 'queue migration ' || id FROM belay_queue.migrations
  ORDER BY text`;

export const postgresSchema = (url: string) => sql(url, POSTGRES_SCHEMA);

import type { FileScope, SessionKey, SessionRecord, SessionStateName, StoredFile } from "../core/store.ts";

// Databases cut text at a NUL and replace lone surrogates, so `encode` escapes both. An encoded prefix is a prefix of
// the encoded text, and encoded texts sort by their UTF-8 bytes in the order in which JavaScript sorts the originals.

// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is escaped
const UNSAFE = /[\x00\x01\ud7ff-\uffff]/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is escaped
const ESCAPED = /[\x01\ud7ff]([0-9a-f]{4})/g;

/** Sorts after every character of an encoded text, so `prefix + AFTER_ALL` is the end of a range of prefixes. */
export const AFTER_ALL = "\ue000";

export function encode(text: string): string {
  return text.replace(UNSAFE, (unit) => {
    const code = unit.charCodeAt(0);
    return (code < 2 ? "\x01" : "\ud7ff") + code.toString(16).padStart(4, "0");
  });
}

export function decode(column: string): string {
  return column.replace(ESCAPED, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
}

export type KeyRow = [agent: string, userId: string, sessionId: string];

export const keyRow = (key: SessionKey): KeyRow => [encode(key.agent), encode(key.userId), encode(key.sessionId)];

export const scopeRow = (scope: FileScope): string[] => [encode(scope.agent), encode(scope.userId), encode(scope.area)];

export function keyOf([agent, userId, sessionId]: [...KeyRow, ...unknown[]]): SessionKey {
  return { agent: decode(agent), userId: decode(userId), sessionId: decode(sessionId) };
}

export const RECORD_COLUMNS =
  "agent, user_id, session_id, head, created_at, updated_at, title, state, pending, parent, tenant, awaits_role, failed, handed_off";

export type RecordRow = [
  ...KeyRow,
  number,
  number,
  number,
  string,
  SessionStateName,
  number,
  string | null,
  string | null,
  awaitsRole: number,
  failed: number,
  handedOff: number,
];

export function recordOf(row: RecordRow): SessionRecord {
  const [, , , head, createdAt, updatedAt, title, state, pending, parent, tenant, awaitsRole, failed, handedOff] = row;
  const record: SessionRecord = { key: keyOf(row), head, createdAt, updatedAt, title: decode(title), state, pending };
  if (parent !== null) record.parent = decode(parent);
  if (tenant !== null) record.tenant = decode(tenant);
  if (awaitsRole) record.awaitsRole = true;
  if (failed) record.failed = true;
  if (handedOff) record.handedOff = true;
  return record;
}

export type FileRow = [path: string, size: number, modifiedAt: number, version: number | string];

export function fileOf([path, size, modifiedAt, version]: [...FileRow, ...unknown[]]): StoredFile {
  return { path: decode(path), size, modifiedAt, version: String(version) };
}

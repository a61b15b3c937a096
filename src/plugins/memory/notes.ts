import { digest, type FileInfo, type Files, findFile, isRecord, readTextFile, type Workspace } from "../../kit.ts";

export const MEMORY_FILE = "MEMORY.md";
export const NOTES_FOLDER = "memory";
/** Kept beside the notes, so that it goes wherever a workspace is copied. */
export const LEDGER_FILE = `${NOTES_FOLDER}/.merged.json`;

/** How much of a notes file is in `MEMORY.md`: its first `length` characters, as they were then. */
export interface Merged {
  version: string;
  length: number;
  digest: string;
}

export interface Ledger {
  /** When a merge was last tried, in milliseconds since 1970. */
  triedAt: number;
  files: Record<string, Merged>;
}

export interface Survey {
  memory: FileInfo | undefined;
  /** Oldest first. */
  notes: FileInfo[];
  ledger: FileInfo | undefined;
}

export interface Unmerged {
  file: FileInfo;
  text: string;
  /** Where the part that is not merged yet starts. */
  from: number;
}

/** Memory is never taken from the shared definition. */
export const roomOf = (workspace: Workspace): Files => workspace.own ?? workspace;

export const linesOf = (text: string): string[] => text.split("\n").filter((line) => line.trim());

export const unmergedLines = (unmerged: readonly Unmerged[]): string[] =>
  unmerged.flatMap(({ text, from }) => linesOf(text.slice(from)));

export async function survey(room: Files): Promise<Survey> {
  const top = await room.list("");
  const hasNotes = top.some(({ path, kind }) => kind === "directory" && path.toLowerCase() === NOTES_FOLDER);
  const inside = hasNotes ? await room.list(NOTES_FOLDER) : [];
  return {
    memory: await findFile(room, top, MEMORY_FILE),
    notes: inside.filter(({ path, kind }) => kind === "file" && /\/[^./][^/]*\.md$/i.test(path)),
    ledger: inside.find(({ path }) => path === LEDGER_FILE),
  };
}

/** A ledger that cannot be read only means that notes are merged once more. */
export async function readLedger(room: Files, { ledger }: Survey): Promise<Ledger> {
  const text = ledger ? await readTextFile(room, LEDGER_FILE) : "{}";
  try {
    const { triedAt, files } = JSON.parse(text);
    return { triedAt: Number(triedAt) || 0, files: isRecord(files) ? (files as Ledger["files"]) : {} };
  } catch {
    return { triedAt: 0, files: {} };
  }
}

/** A file whose merged part has been edited since counts as unmerged from its start. */
export async function readUnmerged(room: Files, { notes }: Survey, ledger: Ledger): Promise<Unmerged[]> {
  const unmerged: Unmerged[] = [];
  for (const file of notes) {
    const merged = ledger.files[file.path];
    if (merged?.version === file.version) continue;
    const text = await readTextFile(room, file.path);
    const from = merged && digest(text.slice(0, merged.length)) === merged.digest ? merged.length : 0;
    if (text.slice(from).trim()) unmerged.push({ file, text, from });
  }
  return unmerged;
}

export function mergedUpTo({ file, text }: Unmerged, length: number): Merged {
  return { version: length === text.length ? file.version : "", length, digest: digest(text.slice(0, length)) };
}

/** The local date, as YYYY-MM-DD. */
export function dayOf(date: Date): string {
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** Adds lines to today's notes, unless they end with those already, as after a crash. */
export async function appendNotes(room: Files, lines: readonly string[]): Promise<string> {
  const path = `${NOTES_FOLDER}/${dayOf(new Date())}.md`;
  const before = await readTextFile(room, path);
  const added = `${lines.join("\n")}\n`;
  if (!`\n${before}`.endsWith(`\n${added}`)) await room.append(path, /[^\n]$/.test(before) ? `\n${added}` : added);
  return path;
}

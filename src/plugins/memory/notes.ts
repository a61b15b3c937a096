import { digest, type FileInfo, type Files, findFile, isRecord, readTextFile, type Workspace } from "../../kit.ts";

export const MEMORY_FILE = "MEMORY.md";
export const NOTES_FOLDER = "memory";
/** The merge record is kept beside the notes, so that a copy of the workspace includes it. */
export const MERGE_RECORD_FILE = `${NOTES_FOLDER}/.merged.json`;

/** How much of a notes file is in `MEMORY.md`: its first `length` characters, as they were then. */
export interface MergedPart {
  version: string;
  length: number;
  digest: string;
}

/** Which notes are already in `MEMORY.md`. */
export interface MergeRecord {
  /** When a merge was last tried, in milliseconds since 1970. */
  triedAt: number;
  files: Record<string, MergedPart>;
}

export interface MemoryFiles {
  memory: FileInfo | undefined;
  /** Oldest first. */
  notes: FileInfo[];
  mergeRecord: FileInfo | undefined;
}

export interface UnmergedNotes {
  file: FileInfo;
  text: string;
  /** Where the part that is not merged yet starts. */
  from: number;
}

/** Where a caller's memory is kept. A caller with a room never sees a `MEMORY.md` from the shared files. */
export const roomOf = (workspace: Workspace): Files => workspace.own ?? workspace;

export const nonBlankLines = (text: string): string[] => text.split("\n").filter((line) => line.trim());

export const unmergedLines = (unmerged: readonly UnmergedNotes[]): string[] =>
  unmerged.flatMap(({ text, from }) => nonBlankLines(text.slice(from)));

export async function listMemoryFiles(room: Files): Promise<MemoryFiles> {
  const top = await room.list("");
  const hasNotes = top.some(({ path, kind }) => kind === "directory" && path.toLowerCase() === NOTES_FOLDER);
  const inside = hasNotes ? await room.list(NOTES_FOLDER) : [];
  return {
    memory: await findFile(room, top, MEMORY_FILE),
    notes: inside.filter(({ path, kind }) => kind === "file" && /\/[^./][^/]*\.md$/i.test(path)),
    mergeRecord: inside.find(({ path }) => path === MERGE_RECORD_FILE),
  };
}

/** An unreadable record counts as empty. The only cost is that the notes are merged again. */
export async function readMergeRecord(room: Files, { mergeRecord }: MemoryFiles): Promise<MergeRecord> {
  const text = mergeRecord ? await readTextFile(room, MERGE_RECORD_FILE) : "{}";
  try {
    const { triedAt, files } = JSON.parse(text);
    return { triedAt: Number(triedAt) || 0, files: isRecord(files) ? (files as MergeRecord["files"]) : {} };
  } catch {
    return { triedAt: 0, files: {} };
  }
}

/** A file whose merged part has been edited since counts as unmerged from its start. */
export async function readUnmerged(
  room: Files,
  { notes }: MemoryFiles,
  mergeRecord: MergeRecord,
): Promise<UnmergedNotes[]> {
  const unmerged: UnmergedNotes[] = [];
  for (const file of notes) {
    const merged = mergeRecord.files[file.path];
    if (merged?.version === file.version) continue;
    const text = await readTextFile(room, file.path);
    const from = merged && digest(text.slice(0, merged.length)) === merged.digest ? merged.length : 0;
    if (text.slice(from).trim()) unmerged.push({ file, text, from });
  }
  return unmerged;
}

export function mergedUpTo({ file, text }: UnmergedNotes, length: number): MergedPart {
  return { version: length === text.length ? file.version : "", length, digest: digest(text.slice(0, length)) };
}

/**
 * Adds lines to the notes of `date`, and returns the file's path. A repeat of the last call, as after a crash, adds nothing.
 */
export async function appendNotes(room: Files, date: string, lines: readonly string[]): Promise<string> {
  const path = `${NOTES_FOLDER}/${date}.md`;
  const before = await readTextFile(room, path);
  const added = `${lines.join("\n")}\n`;
  const isRepeat = `\n${before}`.endsWith(`\n${added}`);
  const separator = before && !before.endsWith("\n") ? "\n" : "";
  if (!isRepeat) await room.append(path, separator + added);
  return path;
}

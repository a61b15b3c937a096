import {
  digest,
  type FileInfo,
  type Files,
  findFile,
  hasCode,
  type IndexName,
  isRecord,
  readTextFile,
  type Workspace,
} from "../../kit.ts";

export const MEMORY_FILE = "MEMORY.md";
export const NOTES_FOLDER = "memory";
/** The merge record is kept beside the notes, so that a copy of the workspace includes it. */
export const MERGE_RECORD_FILE = `${NOTES_FOLDER}/.merged.json`;

/** How much of a notes file is in `MEMORY.md`: its first `length` characters, as they were then. */
export interface MergedPart {
  version: string;
  length: number;
  digest: string;
  /** A short digest of each of those lines, which tells them from new ones after an edit. Older records have none. */
  lines?: string[];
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
  /** If the merged part has been edited, the lines that are merged come first. */
  text: string;
  /** Where the part that is not merged yet starts. */
  from: number;
}

/** Where a caller's memory is kept. A caller with a room never sees a `MEMORY.md` from the shared files. */
export const roomOf = (workspace: Workspace): Files => workspace.own ?? workspace;

/** The index that keeps the lines and vectors of `memory_search`. */
export const memoryIndex = ({ owner }: Workspace): IndexName => ({ ...owner, name: "memory" });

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

const lineDigest = (line: string) => digest(line.trim(), 8);

const startsWithPart = (text: string, merged: MergedPart) => digest(text.slice(0, merged.length)) === merged.digest;

/** Tells the merged part of a file from the rest. After an edit, only the lines that are new or changed are unmerged. */
function splitNotes(file: FileInfo, text: string, merged: MergedPart | undefined): UnmergedNotes {
  if (merged && startsWithPart(text, merged)) return { file, text, from: merged.length };
  if (!Array.isArray(merged?.lines)) return { file, text, from: 0 };
  const unmatched = [...merged.lines];
  let [before, after] = ["", ""];
  for (const line of nonBlankLines(text)) {
    const index = unmatched.indexOf(lineDigest(line));
    if (index === -1) {
      after += `${line}\n`;
    } else {
      before += `${line}\n`;
      unmatched.splice(index, 1);
    }
  }
  return { file, text: before + after, from: before.length };
}

export async function readUnmerged(
  room: Files,
  { notes }: MemoryFiles,
  mergeRecord: MergeRecord,
): Promise<UnmergedNotes[]> {
  const unmerged: UnmergedNotes[] = [];
  for (const file of notes) {
    const merged = mergeRecord.files[file.path];
    if (merged?.version === file.version) continue;
    const split = splitNotes(file, await readTextFile(room, file.path), merged);
    if (split.text.slice(split.from).trim()) unmerged.push(split);
  }
  return unmerged;
}

export function mergedUpTo({ file, text }: UnmergedNotes, length: number): MergedPart {
  const part = text.slice(0, length);
  const version = length === text.length ? file.version : "";
  return { version, length, digest: digest(part), lines: nonBlankLines(part).map(lineDigest) };
}

/**
 * Makes the merge record list exactly the merged lines that the notes still have. Otherwise a line that was deleted and
 * is then saved again would count as merged.
 */
export async function settleMergeRecord(room: Files): Promise<void> {
  const listing = await listMemoryFiles(room);
  const record = await readMergeRecord(room, listing);
  let isChanged = false;
  for (const file of listing.notes) {
    const merged = record.files[file.path];
    if (!merged || (merged.lines && merged.version === file.version)) continue;
    const text = await readTextFile(room, file.path);
    if (merged.lines && startsWithPart(text, merged)) continue;
    const split = splitNotes(file, text, merged);
    record.files[file.path] = mergedUpTo(split, split.from);
    isChanged = true;
  }
  if (!isChanged) return;
  try {
    await room.write(MERGE_RECORD_FILE, JSON.stringify(record), { ifVersion: listing.mergeRecord?.version });
  } catch (error) {
    // A merge has just written a newer record.
    if (!hasCode(error, "conflict")) throw error;
  }
}

/**
 * Adds lines to the notes of `date`, and returns the file's path. A repeat of the last call, as after a crash, adds nothing.
 */
export async function appendNotes(room: Files, date: string, lines: readonly string[]): Promise<string> {
  await settleMergeRecord(room);
  const path = `${NOTES_FOLDER}/${date}.md`;
  const before = await readTextFile(room, path);
  const added = `${lines.join("\n")}\n`;
  const isRepeat = `\n${before}`.endsWith(`\n${added}`);
  const separator = before && !before.endsWith("\n") ? "\n" : "";
  if (!isRepeat) await room.append(path, separator + added);
  return path;
}

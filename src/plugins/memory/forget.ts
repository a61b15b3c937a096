import { digest, type Files, hasCode, isBlank, type PluginHost, readTextFile, type Tool } from "../../kit.ts";
import { MEMORY_FILE, memoryIndex, NOTES_FOLDER, nonBlankLines, roomOf, settleMergeRecord } from "./notes.ts";

/** One line of JSON for each text that was forgotten. */
const FORGOTTEN_FILE = `${NOTES_FOLDER}/.forgotten`;
const MAX_TEXT_LENGTH = 20_000;
const MAX_TRIES = 10;

/** A forgotten text. It is enough to know the text again, and does not hold it. */
export interface Forgotten {
  length: number;
  /** Of its UTF-16 code units. A search takes the digest only of the stretches that have this sum. */
  sum: number;
  digest: string;
  /** When, in milliseconds since 1970, and in which turn it was forgotten. */
  at: number;
  turnId: string;
}

export const normalize = (text: string) => text.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").trim();

function describe(text: string, turnId: string): Forgotten {
  const normal = normalize(text);
  let sum = 0;
  for (let index = 0; index < normal.length; index++) sum += normal.charCodeAt(index);
  return { length: normal.length, sum, digest: digest(normal), at: Date.now(), turnId };
}

/** Whether `text` holds the forgotten text, in any case, width or spacing. */
export function holds(text: string, forgotten: Forgotten): boolean {
  const normal = normalize(text);
  let sum = 0;
  for (let end = 1; end <= normal.length; end++) {
    const start = end - forgotten.length;
    sum += normal.charCodeAt(end - 1) - (start > 0 ? normal.charCodeAt(start - 1) : 0);
    if (start >= 0 && sum === forgotten.sum && digest(normal.slice(start, end)) === forgotten.digest) return true;
  }
  return false;
}

/** Oldest first. A line that cannot be read is passed over. */
export async function readForgotten(room: Files): Promise<Forgotten[]> {
  return nonBlankLines(await readTextFile(room, FORGOTTEN_FILE)).flatMap((line) => {
    try {
      return [{ ...JSON.parse(line) }];
    } catch {
      return [];
    }
  });
}

/** Returns how many lines it removed from the file. */
async function removeFromFile(room: Files, path: string, matches: (line: string) => boolean): Promise<number> {
  for (let tries = 1; ; tries++) {
    const file = await room.stat(path);
    if (!file) return 0;
    const lines = (await readTextFile(room, path)).split("\n");
    const kept = lines.filter((line) => !matches(line));
    try {
      if (kept.length < lines.length) await room.write(path, kept.join("\n"), { ifVersion: file.version });
      return lines.length - kept.length;
    } catch (error) {
      if (!hasCode(error, "conflict") || tries === MAX_TRIES) throw error;
    }
  }
}

/** Removes the lines that hold any of these texts. */
export function removeLines(room: Files, forgotten: readonly Forgotten[]): Promise<number> {
  return removeMatchingLines(room, (line) => forgotten.some((each) => holds(line, each)));
}

/** Removes lines from `MEMORY.md`, the notes and their copies. Returns how many. */
export async function removeMatchingLines(room: Files, matches: (line: string) => boolean): Promise<number> {
  const top = (await room.list("")).filter(({ path }) => path.toLowerCase() === MEMORY_FILE.toLowerCase());
  const inFolder = (await room.list(NOTES_FOLDER, { recursive: true })).filter(({ path }) => /\.md$/i.test(path));
  await settleMergeRecord(room);
  let removed = 0;
  for (const { kind, path } of [...top, ...inFolder]) {
    if (kind === "file") removed += await removeFromFile(room, path, matches);
  }
  if (removed) await settleMergeRecord(room);
  return removed;
}

export function forgetTool(host: () => PluginHost): Tool<{ text: string }> {
  return {
    name: "memory_forget",
    description:
      "Forget a fact about this user: removes every remembered line that holds `text`. Give the shortest words that only that fact has, such as a street's name.",
    input: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
    strict: true,
    effect: "idempotent",
    deferred: true,
    async run({ text }, ctx) {
      if (isBlank(text)) throw new Error("text is empty. Give words from the fact to forget.");
      if (text.trim().includes("\n") || text.length > MAX_TEXT_LENGTH) {
        throw new Error("text must be part of one line. Call this once for each fact.");
      }
      const room = roomOf(ctx.workspace);
      const forgotten = describe(text, ctx.turnId);
      // A job that starts after the record is written must find clean files. One that started before may write
      // until it sees the record, so the files are cleaned on both sides of it.
      let removed = await removeLines(room, [forgotten]);
      await room.append(FORGOTTEN_FILE, `${JSON.stringify(forgotten)}\n`);
      removed += await removeLines(room, [forgotten]);
      await host().indexes.open(memoryIndex(ctx.workspace)).clear();
      if (removed) return `Forgotten. Lines removed from memory and its copies: ${removed}.`;
      return "No remembered line holds that text, and none will be added from what was said. memory_search finds other wordings.";
    },
  };
}

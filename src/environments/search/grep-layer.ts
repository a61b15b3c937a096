import { isUtf8 } from "node:buffer";
import type { SearchOptions, SearchResult } from "../../core/workspace.ts";
import { decodeText, detectEncoding } from "../../lib/encoding.ts";
import { byPath } from "../paths.ts";
import { ripgrep, type Search } from "./ripgrep.ts";

const MAX_COLUMNS = 600;
const NUL = 0;
const NEWLINE = 10;
const GBK = "gb18030";
/** So that their paths fit in one command line. */
const FILES_PER_RUN = 200;

interface LayerToSearch extends Pick<Search, "layer" | "starts" | "jail"> {
  globArgs: string[];
  /** Whether this file's matches count. */
  shows(path: string): boolean;
  readFile(path: string): Promise<Uint8Array>;
}

interface RawLine {
  path: string;
  line: number;
  isContext: boolean;
  bytes: Buffer;
}

/** Splits a record of ripgrep's: a path, a NUL, a number, and then `:` before a match or `-` before context. */
function parseRecord(record: Buffer) {
  const pathEnd = record.indexOf(NUL);
  const [prefix, digits, mark] = /^(\d+)([:-]?)/.exec(record.toString("latin1", pathEnd + 1, pathEnd + 20)) ?? [];
  if (pathEnd <= 0 || !prefix) return undefined;
  const path = record.toString("utf8", 0, pathEnd).replace(/^\.\//, "");
  return { path, number: Number(digits), isContext: mark === "-", bytes: record.subarray(pathEnd + 1 + prefix.length) };
}

/** At least the first `limit` matches in one layer, in no order, and the number of them all. */
export async function grepLayer(options: SearchOptions, target: LayerToSearch): Promise<SearchResult> {
  const { pattern, limit, context = 0, filesOnly, signal } = options;
  const { layer, jail, shows } = target;
  const commonArgs = ["--with-filename", "--crlf", `--regexp=${pattern}`, ...target.globArgs];
  commonArgs.push(options.ignoreCase ? "--ignore-case" : "--case-sensitive");
  if (filesOnly) commonArgs.push("--max-count=1");
  // Ripgrep tells UTF-8 from UTF-16 by itself, but must be told of GBK.
  const mayBeInGbk = /\p{Script=Han}/u.test(pattern);
  const run = (starts: string[], args: string[], onRecord: Search["onRecord"]) =>
    ripgrep({ layer, starts, args: [...commonArgs, ...args], separator: NEWLINE, onRecord, jail, signal });

  // Files are read whole, so this is called for one at a time.
  const encodings = new Map<string, string>();
  async function encodingOf(path: string): Promise<string> {
    if (!encodings.has(path)) encodings.set(path, await detectEncoding(await target.readFile(path)));
    return encodings.get(path)!;
  }

  /** Gives up, with `undefined`, once it has seen more than `most` matches. */
  async function findLines(starts: string[], most: number): Promise<RawLine[] | undefined> {
    const args = ["--line-number", `--max-columns=${MAX_COLUMNS}`, "--max-columns-preview", `--context=${context}`];
    if (!filesOnly && Number.isSafeInteger(limit)) args.push(`--max-count=${limit + 1}`);
    let matches = 0;
    async function pass(more: string[]): Promise<RawLine[]> {
      const found: RawLine[] = [];
      matches = 0;
      await run(starts, [...args, ...more], (record) => {
        const parsed = parseRecord(record);
        if (!parsed || !shows(parsed.path)) return true;
        found.push({ ...parsed, line: parsed.number });
        if (!parsed.isContext) matches++;
        return matches <= most;
      });
      return found;
    }

    const found = await pass([]);
    if (matches > most) return undefined;
    if (!mayBeInGbk) return found;
    const asGbk = await pass([`--encoding=${GBK}`]);
    if (matches > most) return undefined;
    const gbkFiles = await onlyGbkFiles(asGbk.map(({ path }) => path));
    return [...found.filter(({ path }) => !gbkFiles.has(path)), ...asGbk.filter(({ path }) => gbkFiles.has(path))];
  }

  async function onlyGbkFiles(paths: Iterable<string>): Promise<Set<string>> {
    const kept = new Set<string>();
    for (const path of new Set(paths)) if ((await encodingOf(path)) === GBK) kept.add(path);
    return kept;
  }

  async function countByFile(): Promise<{ path: string; count: number }[]> {
    async function pass(more: string[]): Promise<Map<string, number>> {
      const counts = new Map<string, number>();
      await run(target.starts, ["--count", ...more], (record) => {
        const parsed = parseRecord(record);
        if (parsed && shows(parsed.path)) counts.set(parsed.path, parsed.number);
        return true;
      });
      return counts;
    }

    const counts = await pass([]);
    if (mayBeInGbk) {
      const asGbk = await pass([`--encoding=${GBK}`]);
      // A pattern such as `port|港` matches alike in most files, whose encodings then need not be read.
      const differing = [...asGbk.keys()].filter((path) => asGbk.get(path) !== counts.get(path));
      for (const path of await onlyGbkFiles(differing)) counts.set(path, asGbk.get(path)!);
    }
    return [...counts].map(([path, count]) => ({ path, count })).sort(byPath);
  }

  async function decodeLines(found: RawLine[]): Promise<SearchResult["lines"]> {
    const lines: SearchResult["lines"] = [];
    for (const { path, line, isContext, bytes } of found) {
      // One line is too short to tell an encoding by. A file that starts in UTF-8 may go on in another.
      const fileEncoding = isUtf8(bytes) ? "utf-8" : await encodingOf(path);
      const { text } = await decodeText(bytes, fileEncoding.startsWith("utf-") ? undefined : fileEncoding);
      lines.push({ path, line, text: text.replace(/\r$/, ""), ...(isContext && { isContext }) });
    }
    return lines;
  }

  const all = await findLines(target.starts, limit);
  if (all) return { lines: await decodeLines(all), total: all.filter(({ isContext }) => !isContext).length };

  // Ripgrep's threads finish files in any order, and its --sort uses only one. Counting tells which files come first.
  const firstFiles: string[] = [];
  let total = 0;
  for (const { path, count } of await countByFile()) {
    if (total < limit) firstFiles.push(path);
    total += count;
  }
  let first: RawLine[] = [];
  for (let at = 0; at < firstFiles.length; at += FILES_PER_RUN) {
    first = first.concat((await findLines(firstFiles.slice(at, at + FILES_PER_RUN), Infinity)) ?? []);
  }
  return { lines: await decodeLines(first), total };
}

import { isUtf8 } from "node:buffer";
import { existsSync, lstatSync, readdirSync } from "node:fs";
import { BelayError } from "../core/errors.ts";
import type { Environment, GrepMatch, GrepOptions } from "../core/workspace.ts";
import { decodeText, detectEncoding } from "../lib/encoding.ts";
import { confine, type Folder, type OnDisk } from "./local/confine.ts";
import type { ResolvingFiles } from "./local/files.ts";
import { byPath, missing, outside } from "./paths.ts";
import { ripgrep } from "./ripgrep.ts";
import type { Runner } from "./runner.ts";

const MAX_COLUMNS = 600;
const NUL = 0;
const NEWLINE = 10;

/** A glob as ripgrep takes it: from the root if `anchored` or if it has a slash, and otherwise at any depth. */
function toRipgrepGlob(pattern: string, anchored: boolean, files: ResolvingFiles): string {
  const negated = pattern.startsWith("!");
  let glob = negated ? pattern.slice(1) : pattern;
  if (glob.split("/").includes("..")) throw outside(pattern);
  if (glob.startsWith("/")) glob = `/${files.resolve(glob)}`;
  else if (anchored || glob.includes("/")) glob = `/${glob.replace(/^(\.\/)+/, "")}`;
  return negated ? `!${glob}` : glob;
}

/** A glob on the name alone can be given as a file type, which does not override .gitignore. */
function asFileType(glob: string): string[] | undefined {
  const name = /^(?:\/\*\*\/)?([^/:!]+)$/.exec(glob)?.[1];
  return name ? [`--type-add=wanted:${name}`, "--type=wanted"] : undefined;
}

/** The folder that all of a glob's matches are in, unless it is reached through a link. */
function baseOf(glob: string, files: ResolvingFiles): string {
  const base = /^\/([^*?[{\\]*)\//.exec(glob)?.[1] ?? "";
  return files.resolve(base) === base ? base : "";
}

/** Where to search in one layer for `path`; nowhere if the layer lacks it. */
function searchRoots(layer: Folder, path: string): string[] {
  const folder = confine(layer);
  const wanted = !path && layer.only ? readdirSync(layer.root).filter(folder.shows) : [path];
  return wanted.filter((each) => {
    try {
      const stats = existsSync(folder.hostPath(each)) && lstatSync(folder.hostPath(folder.resolve(each)));
      return stats && (stats.isFile() || stats.isDirectory());
    } catch {
      return false;
    }
  });
}

export function createSearcher(
  files: ResolvingFiles,
  onDisk: OnDisk,
  jail: Runner["jail"],
): Pick<Environment, "glob" | "grep"> {
  async function listFiles(layer: Folder, starts: string[], args: string[], signal?: AbortSignal): Promise<string[]> {
    const paths: string[] = [];
    const onRecord = (record: Buffer) => {
      paths.push(record.toString().replace(/^\.\//, ""));
      return true;
    };
    await ripgrep({ layer, starts, args: ["--files", ...args], separator: NUL, onRecord, jail, signal });
    return paths;
  }

  /** Ripgrep lets a glob override .gitignore, and a named file override a glob. So two listings are intersected. */
  async function filesMatching(
    layer: Folder,
    starts: string[],
    glob: string,
    signal?: AbortSignal,
  ): Promise<Set<string>> {
    const byName = !layer.only && asFileType(glob);
    if (byName) return new Set(await listFiles(layer, starts, byName, signal));
    const [globbed, unignored] = await Promise.all([
      listFiles(layer, layer.only ? [""] : starts, [`--glob=${glob}`], signal),
      listFiles(layer, starts, [], signal).then((paths) => new Set(paths)),
    ]);
    return new Set(globbed.filter((path) => unignored.has(path)));
  }

  async function grepLayer(layer: Folder, path: string, above: Folder[], options: GrepOptions): Promise<GrepMatch[]> {
    const { pattern, limit, signal } = options;
    const starts = searchRoots(layer, path);
    if (!starts.length) return [];
    const args = [
      "--line-number",
      "--with-filename",
      `--max-columns=${MAX_COLUMNS}`,
      "--max-columns-preview",
      "--crlf",
    ];
    args.push(`--regexp=${pattern}`, options.ignoreCase ? "--ignore-case" : "--case-sensitive");
    const glob = options.glob && toRipgrepGlob(options.glob, false, files);
    const byName = glob && !layer.only && asFileType(glob);
    const wanted = glob && !byName ? await filesMatching(layer, starts, glob, signal) : undefined;
    if (glob) args.push(...(byName || [`--glob=${glob}`]));
    const found = new Map<string, { path: string; line: number; bytes: Buffer }>();

    function onRecord(record: Buffer): boolean {
      const pathEnd = record.indexOf(NUL);
      const lineEnd = record.indexOf(":", pathEnd);
      const path = record.toString("utf8", 0, pathEnd).replace(/^\.\//, "");
      const line = Number(record.toString("latin1", pathEnd + 1, lineEnd));
      const shown = pathEnd > 0 && line > 0 && wanted?.has(path) !== false && !found.has(`${line}:${path}`);
      if (shown && !above.some((upper) => searchRoots(upper, path).length)) {
        found.set(`${line}:${path}`, { path, line, bytes: record.subarray(lineEnd + 1) });
      }
      return found.size < limit;
    }

    const search = (more: string[]) =>
      ripgrep({ layer, starts, args: [...args, ...more], separator: NEWLINE, onRecord, jail, signal });
    const encodings = new Map<string, Promise<string>>();
    function encodingOf(path: string): Promise<string> {
      if (!encodings.has(path)) encodings.set(path, detectFileEncoding(path));
      return encodings.get(path)!;
    }

    await search([]);
    // Ripgrep tells UTF-8 from UTF-16 by itself, but must be told of GBK.
    if (found.size < limit && /\p{Script=Han}/u.test(pattern)) {
      const inUtf8 = new Set(found.keys());
      await search(["--encoding=gb18030"]);
      for (const [key, { path }] of found) {
        if (!inUtf8.has(key) && (await encodingOf(path)) !== "gb18030") found.delete(key);
      }
    }
    const decoded = [...found.values()].map(async ({ bytes, ...match }) => {
      // One line is too short to tell an encoding by. A file that starts in UTF-8 may go on in another.
      const fileEncoding = isUtf8(bytes) ? "utf-8" : await encodingOf(match.path);
      const { text } = await decodeText(bytes, fileEncoding.startsWith("utf-") ? undefined : fileEncoding);
      return { ...match, text: text.replace(/\r$/, "") };
    });
    return Promise.all(decoded);
  }

  async function detectFileEncoding(path: string): Promise<string> {
    const start = await files.readBytes(path, { offset: 0, length: 1 << 20 }).catch(() => new Uint8Array());
    return detectEncoding(start);
  }

  return {
    glob: async (pattern, { limit, signal }) => {
      const glob = toRipgrepGlob(pattern, true, files);
      return onDisk(async (layers) => {
        const found = layers.map(async (layer) => {
          const starts = searchRoots(layer, baseOf(glob, files));
          return starts.length ? [...(await filesMatching(layer, starts, glob, signal))] : [];
        });
        return [...new Set((await Promise.all(found)).flat())].sort().slice(0, limit);
      });
    },
    async grep(options) {
      if (options.pattern.includes("\0")) throw new BelayError("invalid_input", "A pattern cannot hold a NUL.");
      const path = files.resolve(options.path ?? "");
      if (path && !(await files.stat(path))) throw missing(path);
      const found = await onDisk((layers) =>
        Promise.all(layers.map((layer, depth) => grepLayer(layer, path, layers.slice(0, depth), options))),
      );
      return found
        .flat()
        .sort((a, b) => byPath(a, b) || a.line - b.line)
        .slice(0, options.limit);
    },
  };
}

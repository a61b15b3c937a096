import { existsSync, lstatSync, readdirSync } from "node:fs";
import { BelayError } from "../../core/errors.ts";
import type { Environment, SearchOptions, SearchResult } from "../../core/workspace.ts";
import { MAX_FILE_BYTES } from "../file-bytes.ts";
import { confine, type Folder, type OnDisk } from "../local/confine.ts";
import type { ResolvingFiles } from "../local/files.ts";
import { byPath, missing, outside } from "../paths.ts";
import type { Runner } from "../runner.ts";
import { grepLayer } from "./grep-layer.ts";
import { ripgrep } from "./ripgrep.ts";

const NUL = 0;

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

/** The first `limit` matches of sorted lines, and their context. */
function firstMatches(lines: SearchResult["lines"], { limit, context = 0 }: SearchOptions): SearchResult["lines"] {
  const matches = lines.filter(({ isContext }) => !isContext);
  const [last, next] = [matches[limit - 1], matches[limit]];
  if (!next) return lines;
  if (!last) return [];
  const isNear = ({ path, line }: typeof last) => path === last.path && line <= last.line + context;
  return lines.slice(0, lines.indexOf(next)).filter((each) => each.path < last.path || isNear(each));
}

export function createSearcher(
  files: ResolvingFiles,
  onDisk: OnDisk,
  jail: Runner["jail"],
  isSecret: (path: string) => boolean,
): Required<Pick<Environment, "glob" | "search">> {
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

  /** Searches one layer. Files of the layers `above` hide its own. */
  async function grepIn(layer: Folder, path: string, above: Folder[], options: SearchOptions): Promise<SearchResult> {
    const starts = searchRoots(layer, path);
    if (!starts.length) return { lines: [], total: 0 };
    const glob = options.glob && toRipgrepGlob(options.glob, false, files);
    const byName = glob && !layer.only && asFileType(glob);
    const wanted = glob && !byName ? await filesMatching(layer, starts, glob, options.signal) : undefined;
    return grepLayer(options, {
      layer,
      starts,
      jail,
      globArgs: glob ? byName || [`--glob=${glob}`] : [],
      shows: (file) =>
        !isSecret(file) && wanted?.has(file) !== false && !above.some((upper) => searchRoots(upper, file).length),
      // A file may be removed while the search runs.
      readFile: (file) => files.readBytes(file, { offset: 0, length: MAX_FILE_BYTES }).catch(() => new Uint8Array()),
    });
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
    async search(options) {
      if (options.pattern.includes("\0")) throw new BelayError("invalid_input", "A pattern cannot hold a NUL.");
      const path = files.resolve(options.path ?? "");
      if (path && !(await files.stat(path))) throw missing(path);
      const results = await onDisk((layers) =>
        Promise.all(layers.map((layer, depth) => grepIn(layer, path, layers.slice(0, depth), options))),
      );
      const lines = results.flatMap((result) => result.lines).sort((a, b) => byPath(a, b) || a.line - b.line);
      return { lines: firstMatches(lines, options), total: results.reduce((sum, { total }) => sum + total, 0) };
    },
  };
}

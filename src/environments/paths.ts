import { isAbsolute, posix, relative, sep } from "node:path";
import { BelayError } from "../core/errors.ts";
import { DEFINITION } from "../core/workspace.ts";
import { clip } from "../lib/text.ts";

const MAX_PATH_BYTES = 1024;
const MAX_NAME_BYTES = 255;
const PLAIN = /^[\w-][\w.-]{0,100}(\/[\w-][\w.-]{0,100}){0,7}$/;

export const quoted = (path: string): string => JSON.stringify(clip(path || ".", 200));

export const outside = (path: string): BelayError =>
  new BelayError("forbidden", `${quoted(path)} is outside your files. Use a relative path that stays inside them.`);
export const missing = (path: string): BelayError => new BelayError("not_found", `There is no file ${quoted(path)}.`);
export const changed = (path: string): BelayError =>
  new BelayError("conflict", `${quoted(path)} has been changed by someone else. Read it again.`);
export const isFolder = (path: string): BelayError =>
  new BelayError("invalid_input", `${quoted(path)} is a folder, not a file.`);
export const parentIsFile = (path: string): BelayError =>
  new BelayError("invalid_input", `${quoted(path)} cannot be made: one of the folders above it is a file.`);

/** The path of `target` from `root` with forward slashes, if it is there or beneath it. */
export function inside(root: string, target: string): string | undefined {
  const path = target.startsWith(root + sep) ? target.slice(root.length + 1) : relative(root, target);
  if (path === ".." || path.startsWith(`..${sep}`) || isAbsolute(path)) return undefined;
  return sep === "/" ? path : path.replaceAll(sep, "/");
}

/** One spelling for each path; `""` is the root. An absolute path must be beneath one of `roots`. */
export function normalise(path: string, roots: readonly string[] = []): string {
  if (typeof path !== "string") throw new BelayError("invalid_input", "A path must be text.");
  if (PLAIN.test(path)) return path;
  if (path.includes("\0") || !path.isWellFormed()) {
    throw new BelayError("invalid_input", `${quoted(path)} holds a character that no file name can.`);
  }
  let clean: string | undefined = posix.normalize(sep === "/" ? path : path.replaceAll(sep, "/"));
  if (isAbsolute(path)) clean = roots.map((root) => inside(root, clean!)).find((each) => each !== undefined);
  if (clean === undefined || clean === ".." || clean.startsWith("../")) throw outside(path);
  clean = clean.replace(/^\.\/?$|\/$/, "");
  const tooLong = (text: string, limit: number) => Buffer.byteLength(text) > limit;
  if (tooLong(clean, MAX_PATH_BYTES) || clean.split("/").some((name) => tooLong(name, MAX_NAME_BYTES))) {
    throw new BelayError(
      "invalid_input",
      `${quoted(path)} is too long: a path may have ${MAX_PATH_BYTES} bytes, and each name in it ${MAX_NAME_BYTES}.`,
    );
  }
  return clean;
}

export const child = (folder: string, name: string): string => (folder ? `${folder}/${name}` : name);

/** The folder that holds a path; `""` is the root. */
export const parentOf = (path: string): string => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** The folders above a path, outermost first. */
export const foldersAbove = (path: string): string[] =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

/** Gives the same text for all spellings that some file system treats as one name. */
function fold(path: string): string {
  if (PLAIN.test(path) && !/\.(\/|$)/.test(path)) return path.toLowerCase();
  const visible = path.normalize("NFKC").replace(/\p{Cf}/gu, "");
  return visible
    .toUpperCase()
    .toLowerCase()
    .replace(/(?<=[^/])([. ]+|:[^/]*)(?=\/|$)/g, "");
}

/** A test of whether a path is one of `paths` or beneath one, in any case. A `*` at the end matches any rest. */
export function isUnderAny(paths: readonly string[]): (path: string) => boolean {
  let prefixes: string[] | undefined;
  return (path) => {
    if (!paths.length) return false;
    prefixes ??= paths.map((each) => (each.endsWith("*") ? fold(each.slice(0, -1)) : `${fold(each)}/`));
    const folded = `${fold(path)}/`;
    return prefixes.some((prefix) => folded.startsWith(prefix));
  };
}

export const isDefinition = isUnderAny(DEFINITION);

export function byPath(a: { path: string }, b: { path: string }): number {
  if (a.path === b.path) return 0;
  return a.path < b.path ? -1 : 1;
}

import { closeSync, constants, existsSync, lstatSync, mkdirSync, openSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve, sep } from "node:path";
import { inside, isUnderAny, outside, parentOf } from "../paths.ts";
import { errnoOf } from "./errors.ts";

/** A folder on this machine, and the part of it that a caller may see. */
export interface Folder {
  root: string;
  /** Paths in it that are never shown. A `*` at the end stands for any rest of the name. */
  hidden: readonly string[];
  /** If set, only the paths that pass are shown. */
  only?(path: string): boolean;
}

/** Calls `use` with an environment's layers as folders on this machine, the top layer first. */
export type OnDisk = <T>(use: (layers: Folder[]) => Promise<T>) => Promise<T>;

const MAX_LINKS = 40;
const OPEN_FILES = "/proc/self/fd";
let canPin: boolean | undefined;

/** Where `path` leads, even through a link to something that does not exist yet. */
export function realPath(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (errnoOf(error) !== "ENOENT" || links > MAX_LINKS || dirname(path) === path) throw error;
  }
  const parent = realPath(dirname(path), links);
  const here = join(parent, basename(path));
  if (!lstatSync(here, { throwIfNoEntry: false })?.isSymbolicLink()) return here;
  return realPath(resolve(parent, readlinkSync(here)), links + 1);
}

export interface Confinement {
  /** Whether the caller may see this path. Links are not resolved. */
  shows(path: string): boolean;
  /** The path on the host, unchecked. */
  hostPath(path: string): string;
  /** The path with its links resolved. Throws `forbidden` if it leads out. */
  resolve(path: string): string;
  /** Opens a resolved path for reading. */
  open(path: string): number;
  /** Opens a resolved folder. Until `release`, `at` is a path to that same folder, even if it is renamed or replaced. */
  pin(path: string, make?: boolean): { at: string; release(): void };
}

export function confine({ root, hidden, only }: Folder): Confinement {
  const hides = isUnderAny(hidden);
  const shows = (path: string) => !path || ((!only || only(path)) && !hides(path));
  const hostPath = (path: string) => (path ? root + sep + path : root);

  function assertInside(real: string, asked: string): string {
    const path = inside(root, real) ?? inside(realPath(root), real);
    if (path === undefined || hides(path) || (only && !path && asked)) throw outside(asked);
    return path;
  }

  // A command may swap a folder for a link between the check and the use. Linux tells what was really opened.
  function open(path: string, flags = 0): number {
    const fd = openSync(hostPath(path), constants.O_RDONLY | constants.O_NONBLOCK | flags);
    try {
      canPin ??= existsSync(OPEN_FILES);
      if (canPin) assertInside(readlinkSync(`${OPEN_FILES}/${fd}`).replace(/ \(deleted\)$/, ""), path);
      return fd;
    } catch (error) {
      closeSync(fd);
      throw error;
    }
  }

  function pin(path: string, make = false): ReturnType<Confinement["pin"]> {
    if (make && !existsSync(hostPath(path))) {
      const above = path ? pin(parentOf(path), true) : undefined;
      try {
        mkdirSync(above ? join(above.at, basename(path)) : root, { recursive: true });
      } finally {
        above?.release();
      }
    }
    canPin ??= existsSync(OPEN_FILES);
    if (!canPin || !path) return { at: hostPath(path), release() {} };
    const fd = open(path, constants.O_DIRECTORY);
    return { at: `${OPEN_FILES}/${fd}`, release: () => closeSync(fd) };
  }

  return {
    shows,
    hostPath,
    open,
    pin,
    resolve(path) {
      if (!shows(path)) throw outside(path);
      return assertInside(realPath(hostPath(path)), path);
    },
  };
}

import { createHash } from "node:crypto";
import type { Environment, Files } from "../../kit.ts";

/** A larger file is only watched: a rewind names it as a conflict if it has changed. */
export const MAX_FILE_BYTES = 10 * 2 ** 20;

/** What is at one path. The content of a link is its target. `unkept` is a file that is too large or unreadable. */
export interface State {
  kind: "file" | "link" | "folder" | "unkept";
  /** Of the content; for `unkept`, of the size and time. */
  hash: string;
  mode?: number;
}

/** What a scan learns of a path without reading it. While this stays the same, so does the path's state. */
export interface Stamp {
  id: number | string;
  size: number;
  changedAt: number;
  /** When the file was made, even if it has been moved since. 0 or absent if that is not known. */
  bornAt?: number;
}

export interface Found {
  state: State;
  content?: Uint8Array;
}

/** A folder's entries, which hold for as long as the folder has this stamp. */
export interface Listing {
  stamp: Stamp;
  entries: { path: string; hostPath: string }[];
}

export interface ScanOptions {
  /** What the last scan listed, by folder. The scan keeps it up to date. */
  listings: Map<string, Listing>;
  /** Paths that are listed even if they are ignored. */
  isKnown(path: string): boolean;
  /** Throws to end the scan. */
  onEntry(path: string, stamp: Stamp): void;
}

/** The files of a project or a room, with no link followed. */
export interface Tree {
  /** Tells this tree from another that the same session may be given later. */
  readonly place: string;
  /** The path in this tree of a path that a tool was given, if it is inside. */
  resolve(path: string): Promise<string | undefined>;
  scan(options: ScanOptions): Promise<void>;
  read(path: string): Promise<Found | undefined>;
  /** Makes `path` hold `wanted`, or nothing. Returns `false`, and changes nothing, unless it holds `expected`. */
  replace(path: string, expected: State | undefined, wanted: Found | undefined): Promise<boolean>;
}

export interface TreeParts {
  files: Files;
  /** It says which paths are hidden. */
  environment: Environment;
  place: string;
  /** Whether a name at the top is left out. */
  skips(name: string): boolean;
}

export const FOLDER_HASH = "";

export function withContent(kind: "file" | "link", content: Uint8Array, mode?: number): Found {
  const hash = createHash("sha256").update(content).digest("base64url").slice(0, 22);
  return { state: { kind, hash, mode }, content };
}

export const unkept = (size: number, modifiedAt: number): Found => ({
  state: { kind: "unkept", hash: `${size}-${modifiedAt}` },
});

/** A folder's mode is kept to make it again, but a change of that mode is not undone. */
export function isSameState(a: State | undefined, b: State | undefined): boolean {
  return a?.kind === b?.kind && a?.hash === b?.hash && (a?.kind === "folder" || a?.mode === b?.mode);
}

/** A disk's clock can be this coarse. */
const CLOCK_TICK_MS = 2000;

/** Whether a stamp that was taken after the time `takenAfter` can be relied on. A newer file could change and keep it. */
export const isSettled = ({ changedAt }: Stamp, takenAfter: number): boolean => changedAt < takenAfter - CLOCK_TICK_MS;

export const isSameStamp = (a: Stamp | undefined, b: Stamp): boolean =>
  a?.changedAt === b.changedAt && a.id === b.id && a.size === b.size;

/** The folders above a path, outermost first. The root is not one of them. */
export const foldersAbove = (path: string): string[] =>
  [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));

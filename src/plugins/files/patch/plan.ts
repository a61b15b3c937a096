import type { Environment, ToolContext } from "../../../kit.ts";
import { readToChange, refuseBinary } from "../edit.ts";
import { showingRealLines } from "../miss.ts";
import { normalisePath, placeOf } from "../places.ts";
import type { Operation } from "./parse.ts";
import { applyHunks } from "./update.ts";

const MAX_BYTES = 64 * 1024 * 1024;

/** What a patch does to one file. Bytes are `undefined` where there is no file. */
export interface Change {
  files: Environment;
  path: string;
  before: Uint8Array | undefined;
  after: Uint8Array | undefined;
  /** The version of `before`. */
  version: string | null;
  /** The path that it is moved from, in the same environment. */
  movedFrom?: string;
}

export interface Plan {
  changes: Change[];
  /** The tool's result. */
  summary: string;
}

/** Works out every file's new bytes, and writes nothing. A later operation sees what the earlier ones did. */
export async function planPatch(operations: Operation[], ctx: ToolContext): Promise<Plan> {
  /** By where each file really is. */
  const changes = new Map<string, Change>();
  const report: string[] = [];
  let bytesRead = 0;
  const isInRoom = (files: Environment) => files === ctx.workspace;

  async function open(given: string, creating = false): Promise<Change> {
    const { files, path } = await placeOf(given, ctx, creating);
    const location = await files.locate?.(path);
    if (location?.defines && ctx.definitionLocked) {
      throw new Error(`${given} defines the agent, and this caller may not change that.`);
    }
    const info = await files.stat(path);
    if (info?.kind === "directory") throw new Error(`${given} is a folder, not a file.`);
    const key = `${isInRoom(files) ? "room" : "project"}/${location?.path ?? normalisePath(path)}`;
    const known = changes.get(key);
    if (known && normalisePath(known.path) === normalisePath(path)) return known;
    if (known) throw new Error(`${given} and ${known.path} are one file. Use one of the names.`);

    const { bytes, version } = info ? await readToChange({ files, path }) : { bytes: undefined, version: null };
    bytesRead += bytes?.length ?? 0;
    if (bytesRead > MAX_BYTES)
      throw new Error(`The files of one patch may have ${MAX_BYTES >> 20} MB. Split this one.`);
    if (!info) await refuseFileAbove(files, key);
    const change = { files, path, version, before: bytes, after: bytes };
    changes.set(key, change);
    return change;
  }

  async function refuseFileAbove(files: Environment, key: string): Promise<void> {
    const [, ...names] = key.split("/");
    const clash = [...changes.keys()].find((other) => other.startsWith(`${key}/`) || key.startsWith(`${other}/`));
    let isBlocked = clash !== undefined;
    for (let depth = 1; depth < names.length && !isBlocked; depth++) {
      isBlocked = (await files.stat(names.slice(0, depth).join("/")))?.kind === "file";
    }
    if (isBlocked) throw new Error(`${names.join("/")} cannot be made: one name would be both a file and a folder.`);
  }

  async function create(path: string, bytes: Uint8Array): Promise<Change> {
    const change = await open(path, true);
    if (change.after) throw new Error(`${path} already exists. Use Update File, or put a Delete File for it first.`);
    change.after = bytes;
    return change;
  }

  for (const operation of operations) {
    const { path } = operation;
    if (operation.kind === "add") {
      await create(path, Buffer.from(operation.content));
      report.push(`Added ${path}.`);
      continue;
    }
    const change = await open(path);
    let bytes = change.after;
    if (!bytes) throw new Error(`There is no file ${JSON.stringify(path)}.`);
    if (operation.kind === "delete") {
      change.after = undefined;
      report.push(`Deleted ${path}.`);
      continue;
    }

    const { hunks, moveTo } = operation;
    report.push(moveTo ? `Moved ${path} to ${moveTo}.` : `Updated ${path}.`);
    if (hunks.length) {
      const before = bytes;
      await refuseBinary(path, before);
      const updated = await showingRealLines(path, ctx, () => applyHunks(path, before, hunks));
      bytes = updated.bytes;
      report.push(...updated.notes);
    }
    if (!moveTo) {
      change.after = bytes;
      continue;
    }
    // Under its new name the file would be free of the rules for reading it.
    if (!(await ctx.mayCall("read_file", { path })))
      throw new Error(`You may not read ${path}, so you may not move it.`);
    change.after = undefined;
    const moved = await create(moveTo, bytes);
    if (isInRoom(moved.files) === isInRoom(change.files)) moved.movedFrom = change.path;
  }
  return { changes: [...changes.values()].filter(({ before, after }) => before || after), summary: report.join("\n") };
}

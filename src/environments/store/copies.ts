import { mkdirSync, mkdtempSync, readdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { FileScope, FileStore } from "../../core/store.ts";
import type { ExecResult } from "../../core/workspace.ts";
import { removeTree } from "../local/remove-tree.ts";
import { withNotes } from "../process/output.ts";
import { hasProcessEnded, processTag } from "../process/process-tag.ts";
import type { CommandFolders } from "../runner.ts";
import { extrasScope } from "./extras.ts";
import { type Mirror, mirror } from "./mirror.ts";

const PREFIX = "belay-room.";
/** Copies kept between commands, so that the next one fetches only what has changed. */
const MAX_IDLE = 32;
const IDLE_MS = 10 * 60_000;

type CopyFolders = Pick<CommandFolders, "room" | "running">;

interface Copy extends Mirror {
  key: string;
  scope: FileScope;
  home: string;
  folders: CopyFolders;
  expiry?: NodeJS.Timeout;
}

/** Rooms of the store as folders on this machine. Each use has a copy to itself. */
export interface Copies {
  read<T>(scope: FileScope, use: (copy: CopyFolders) => Promise<T>): Promise<T>;
  /** Saves what the command changed, even if it was stopped, unless the reason is named `Discarded`. */
  change(scope: FileScope, run: (copy: CopyFolders) => Promise<ExecResult>): Promise<ExecResult>;
  /** Removes idle copies from this machine. */
  discard(which?: (scope: FileScope) => boolean): Promise<void>;
  /** Removes a room from the store too. */
  erase(scope: FileScope): Promise<void>;
}

const keyOf = (scope: FileScope) => JSON.stringify([scope.agent, scope.userId, scope.area]);
const destroy = (home: string) => removeTree(home).catch(() => {});

export async function openRoomCopies(store: FileStore): Promise<Copies> {
  let idle: Copy[] = [];
  const abandoned = readdirSync(tmpdir()).filter(
    (name) => name.startsWith(PREFIX) && hasProcessEnded(name.split(".")[1]!),
  );
  await Promise.all(abandoned.map((name) => destroy(join(tmpdir(), name))));

  function take(scope: FileScope): Copy {
    const key = keyOf(scope);
    const index = idle.findLastIndex((copy) => copy.key === key);
    if (index >= 0) return idle.splice(index, 1)[0]!;
    const home = mkdtempSync(join(tmpdir(), `${PREFIX}${processTag()}.`));
    const root = join(home, "room");
    mkdirSync(root);
    const folders = { room: { root, hidden: [] }, running: join(home, "running") };
    return { key, scope, home, folders, ...mirror(store, scope, root) };
  }

  async function withCopy<T>(scope: FileScope, use: (copy: Copy) => Promise<T>): Promise<T> {
    const copy = take(scope);
    clearTimeout(copy.expiry);
    try {
      await copy.pull();
      const result = await use(copy);
      copy.expiry = setTimeout(() => drop([copy]), IDLE_MS).unref();
      idle.push(copy);
      if (idle.length > MAX_IDLE) await drop(idle.slice(0, 1));
      return result;
    } catch (error) {
      await destroy(copy.home);
      throw error;
    }
  }

  async function drop(copies: Copy[]): Promise<void> {
    idle = idle.filter((copy) => !copies.includes(copy));
    for (const copy of copies) clearTimeout(copy.expiry);
    await Promise.all(copies.map((copy) => destroy(copy.home)));
  }

  const discard: Copies["discard"] = (which = () => true) => drop(idle.filter((copy) => which(copy.scope)));

  return {
    discard,
    read: (scope, use) => withCopy(scope, (copy) => use(copy.folders)),
    change: (scope, run) =>
      withCopy(scope, async (copy) => {
        const result = await run(copy.folders).catch(async (error) => {
          if (error?.name !== "Discarded") await copy.push();
          throw error;
        });
        return withNotes(result, await copy.push());
      }),
    async erase(scope) {
      for (const each of [scope, extrasScope(scope)]) {
        for (const file of await store.list(each, "")) await store.remove(each, file.path);
      }
      await discard((other) => keyOf(other) === keyOf(scope));
    },
  };
}

import { existsSync, readdirSync, statSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Caller } from "../core/context.ts";
import type { SessionFilter, Store } from "../core/store.ts";
import { MAX_FILE_BYTES } from "./file-bytes.ts";
import { folderName, idOfFolder } from "./folder-names.ts";
import { layoutOf } from "./layout.ts";
import { realPath } from "./local/confine.ts";
import { child, isDefinition, isUnderAny } from "./paths.ts";
import { NO_USER, roomScope, SESSIONS, USERS } from "./rooms.ts";
import type { Isolation } from "./settings.ts";
import { createCopier } from "./store/copier.ts";
import { saveExtras } from "./store/extras.ts";
import { scan } from "./store/scan.ts";

export interface RoomsToCopy {
  workspace: string;
  /** The agent's name. */
  agent: string;
  /** Copy its sessions first: a folder named by a hash is matched to its id through them. */
  store: Store;
  isolation?: Isolation;
  /** The path of the SQLite store, which is left out if it lies in the workspace. */
  from?: string;
}

export interface RoomsCopied {
  rooms: number;
  /** Those written in this run. */
  files: number;
  /** Paths in the workspace, each with its reason. */
  skipped: { path: string; reason: string }[];
}

/** Every user's and session's id in the store, by the name of its folder. */
async function knownIds(store: Store, agent: string): Promise<Map<string, string>> {
  const ids = new Map<string, string>();
  for (let before: SessionFilter["before"]; ; ) {
    const page = await store.list({ agent, before, limit: 1000 });
    for (const { key } of page) for (const id of [key.userId, key.sessionId]) ids.set(folderName(id), id);
    const last = page.at(-1);
    if (!last) return ids;
    before = { updatedAt: last.updatedAt, sessionId: last.key.sessionId, userId: last.key.userId };
  }
}

export async function copyRooms({ workspace, agent, store, isolation, from }: RoomsToCopy): Promise<RoomsCopied> {
  const { root, hidden } = layoutOf({ workspace, store: from }).workspace;
  const done: RoomsCopied = { rooms: 0, files: 0, skipped: [] };
  let known: Map<string, string> | undefined;

  async function copy(room: string, owner: Caller, skips: (path: string) => boolean): Promise<void> {
    const scope = roomScope(agent, owner);
    const { files, extras } = await scan(realPath(join(root, room)), skips);
    const copier = await createCopier(store.files, scope);
    for (const [path, stats] of files) {
      if (stats.size > MAX_FILE_BYTES) {
        done.skipped.push({ path: child(room, path), reason: `it is over ${MAX_FILE_BYTES >> 20} MB` });
        continue;
      }
      const outcome = await copier.copy(path, await readFile(join(root, room, path)));
      if (outcome === "copied") done.files++;
      if (outcome === "conflict")
        done.skipped.push({ path: child(room, path), reason: "it has changed on both sides" });
    }
    await copier.save();
    await saveExtras(store.files, scope, new Map(), extras);
    if (files.size) done.rooms++;
  }

  async function* roomsIn(folder: string): AsyncGenerator<{ room: string; id: string }> {
    for (const name of existsSync(join(root, folder)) ? readdirSync(join(root, folder)) : []) {
      const room = child(folder, name);
      if (name.startsWith(".") || !statSync(join(root, room), { throwIfNoEntry: false })?.isDirectory()) continue;
      if (name.startsWith("__")) known ??= await knownIds(store, agent);
      const id = name === NO_USER ? "" : (idOfFolder(name) ?? known?.get(name));
      if (id === undefined) done.skipped.push({ path: room, reason: "no user or session has this folder" });
      else yield { room, id };
    }
  }

  if (!existsSync(root)) return done;
  const isHidden = isUnderAny(hidden);
  await copy("", {}, (path) => isHidden(path) || isDefinition(path));
  for await (const { room, id: userId } of roomsIn(USERS)) {
    const bySession = isolation === "session" || !userId;
    if (userId) await copy(room, { userId }, (path) => bySession && path === SESSIONS);
    if (!bySession) continue;
    for await (const each of roomsIn(child(room, SESSIONS)))
      await copy(each.room, { userId, sessionId: each.id }, () => false);
  }
  return done;
}

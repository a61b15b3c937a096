import { randomUUID } from "node:crypto";
import { promisify } from "node:util";
import { gunzip, gzip } from "node:zlib";
import { LRUCache } from "lru-cache";
import { BelayError, type Caller, digest, type FileScope, hasCode, type PluginHost } from "../../kit.ts";
import type { Found, State } from "./tree.ts";

// A session's checkpoints are files of the store. Only the head is ever written twice, with a version check. It names
// the others: lists of changes, and packs that hold many files' contents each. So one write of the head commits a step.

const PACK_BYTES = 4 * 2 ** 20;
const PACKS_IN_MEMORY = 8;
const HEADS = "heads/";

/** A state, and where its content is. */
export interface Entry extends State {
  at?: { pack: string; offset: number; size: number };
}

export interface Change {
  path: string;
  before?: Entry;
  after?: Entry;
  /** Undoing it could destroy what the call did not make. */
  unsure?: true;
}

/** A tool call that may be changing files now. */
export interface RunningCall {
  id: string;
  turnId: string;
  /** The paths that its arguments name. They are watched even if they are ignored. */
  paths: string[];
  startedAt: number;
  /** When its process last showed that it was alive. */
  seenAt: number;
}

export interface Head {
  /** The turns that have run a tool, oldest first. `failure` says why one has no checkpoint. */
  turns: { id: string; place: string; isChild: boolean; failure?: string }[];
  running: RunningCall[];
  /** The files as they were last seen. Its lists are applied in order. */
  baseline?: { place: string; lists: string[]; packs: string[] };
  /** What the calls changed, oldest first. With `only`, the other paths have been restored. */
  records: { turnId: string; list: string; packs: string[]; only?: string[] }[];
}

export interface Archive {
  /** `undefined` if the session has no checkpoints. */
  load(): Promise<{ head: Head; version: string } | undefined>;
  /** Commits `head`, and removes the files that it does not need. Returns `false` if another process was first. */
  save(head: Head, loaded: { head: Head; version: string } | undefined): Promise<boolean>;
  /** Removes what was written since the last `save`. */
  discard(): Promise<void>;
  writeList(changes: Change[]): Promise<string>;
  readList(name: string): Promise<Change[]>;
  /** The content is stored by the next `save` at the latest. */
  add(found: Found): Promise<Entry>;
  contentOf(entry: Entry): Promise<Uint8Array | undefined>;
}

const scopeOf = ({ name }: PluginHost, userId = ""): FileScope => ({ agent: name, userId, area: "belay:checkpoints" });
const folderOf = ({ sessionId }: Caller) => digest(JSON.stringify(sessionId), 32);

export const packsOf = (entries: Iterable<Entry | undefined>): string[] => [
  ...new Set([...entries].flatMap((entry) => entry?.at?.pack ?? [])),
];

function filesOf({ baseline, records }: Head): string[] {
  const recorded = records.flatMap(({ list, packs }) => [list, ...packs]);
  return [...(baseline?.lists ?? []), ...(baseline?.packs ?? []), ...recorded];
}

/** For one operation on one session's checkpoints. */
export function openArchive(host: PluginHost, caller: Caller): Archive {
  const { files } = host.store;
  const scope = scopeOf(host, caller.userId);
  const folder = folderOf(caller);
  const packs = new LRUCache<string, Buffer>({ max: PACKS_IN_MEMORY });
  const newPack = () => ({ name: randomUUID(), parts: [] as Uint8Array[], size: 0 });
  let pack = newPack();
  let written: string[] = [];

  async function write(name: string, data: Uint8Array): Promise<string> {
    written.push(name);
    await files.put(scope, `${folder}/${name}`, await promisify(gzip)(data, { level: 1 }));
    return name;
  }

  async function read(name: string): Promise<Buffer> {
    const file = await files.get(scope, `${folder}/${name}`);
    if (!file) throw new BelayError("conflict", "The checkpoint has been removed meanwhile. Try again.");
    return promisify(gunzip)(file.data);
  }

  async function flushPack(): Promise<void> {
    const { name, parts } = pack;
    pack = newPack();
    if (parts.length) await write(name, Buffer.concat(parts));
  }

  async function remove(names: string[]): Promise<void> {
    for (const name of new Set(names)) await files.remove(scope, `${folder}/${name}`);
  }

  async function discard(): Promise<void> {
    pack = newPack();
    await remove(written.splice(0));
  }

  return {
    discard,
    async load() {
      const file = await files.get(scope, HEADS + folder);
      return file && { head: JSON.parse(new TextDecoder().decode(file.data)), version: file.version };
    },
    async save(head, loaded) {
      await flushPack();
      const added = written;
      // If the store fails, the head may have been written all the same. So `discard` must leave these files.
      written = [];
      try {
        await files.put(scope, HEADS + folder, Buffer.from(JSON.stringify(head)), {
          ifVersion: loaded?.version ?? null,
        });
      } catch (error) {
        if (!hasCode(error, "conflict")) throw error;
        await remove(added);
        return false;
      }
      const needed = new Set(filesOf(head));
      await remove([...(loaded ? filesOf(loaded.head) : []), ...added].filter((name) => !needed.has(name)));
      return true;
    },
    writeList: (changes) => write(randomUUID(), Buffer.from(JSON.stringify(changes))),
    readList: async (name) => JSON.parse((await read(name)).toString()),
    async add({ state, content }) {
      if (!content) return state;
      const at = { pack: pack.name, offset: pack.size, size: content.length };
      pack.parts.push(content);
      pack.size += content.length;
      if (pack.size >= PACK_BYTES) await flushPack();
      return { ...state, at };
    },
    async contentOf({ at }) {
      if (!at) return undefined;
      if (!packs.has(at.pack)) packs.set(at.pack, await read(at.pack));
      return packs.get(at.pack)!.subarray(at.offset, at.offset + at.size);
    },
  };
}

/** The head is emptied first and removed last. So nothing reads a part, and pruning finishes what a kill leaves. */
async function eraseFolder(host: PluginHost, scope: FileScope, folder: string, ifVersion?: string): Promise<void> {
  const { files } = host.store;
  const stored = await files.list(scope, `${folder}/`);
  if (stored.length) {
    const empty: Head = { turns: [], running: [], records: [] };
    await files.put(scope, HEADS + folder, Buffer.from(JSON.stringify(empty)), { ifVersion });
  }
  for (const { path } of stored) await files.remove(scope, path);
  await files.remove(scope, HEADS + folder);
}

export const eraseArchive = (host: PluginHost, caller: Caller): Promise<void> =>
  eraseFolder(host, scopeOf(host, caller.userId), folderOf(caller));

/** Removes the checkpoints of the user's sessions that are older than `maxAgeMs`. Returns when the next will be. */
export async function pruneArchives(
  host: PluginHost,
  userId: string | undefined,
  maxAgeMs: number,
): Promise<{ againInMs: number } | undefined> {
  const scope = scopeOf(host, userId);
  let againInMs = Infinity;
  for (const { path, modifiedAt, version } of await host.store.files.list(scope, HEADS)) {
    const leftMs = Math.ceil(modifiedAt + maxAgeMs - Date.now());
    if (leftMs > 0) {
      againInMs = Math.min(againInMs, leftMs);
      continue;
    }
    await eraseFolder(host, scope, path.slice(HEADS.length), version).catch((error) => {
      // The session has just gone on.
      if (!hasCode(error, "conflict")) throw error;
    });
  }
  return againInMs === Infinity ? undefined : { againInMs };
}

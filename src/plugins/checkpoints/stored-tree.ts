import { posix } from "node:path";
import { hasCode } from "../../kit.ts";
import { ignoreRules } from "./ignore-rules.ts";
import {
  FOLDER_HASH,
  type Found,
  isSameState,
  MAX_FILE_BYTES,
  type Tree,
  type TreeParts,
  unkept,
  withContent,
} from "./tree.ts";

const EXECUTABLE = 0o755;
const LINK = "link:";

function extraOf(found: Found | undefined) {
  if (found?.state.kind === "link") return `${LINK}${Buffer.from(found.content!)}` as const;
  if (found?.state.kind === "folder") return "folder";
  return found?.state.mode === EXECUTABLE ? "executable" : undefined;
}

/** Files that are no folder of this machine, such as a room in the store. Its only folders are the empty ones. */
export function storedTree({ files, place, skips }: TreeParts): Tree {
  const listExtras = async () => (await files.extras?.list()) ?? new Map<string, string>();
  let extras: ReturnType<typeof listExtras> | undefined;

  async function readVersion(path: string): Promise<(Found & { version?: string }) | undefined> {
    extras ??= listExtras();
    const extra = (await extras).get(path);
    const info = await files.stat(path);
    if (info?.kind !== "file") {
      if (extra?.startsWith(LINK)) return withContent("link", Buffer.from(extra.slice(LINK.length)));
      return extra === "folder" ? { state: { kind: "folder", hash: FOLDER_HASH } } : undefined;
    }
    if (info.size > MAX_FILE_BYTES) return { ...unkept(info.size, info.modifiedAt), version: info.version };
    try {
      const mode = extra === "executable" ? EXECUTABLE : undefined;
      return { ...withContent("file", await files.readBytes(path), mode), version: info.version };
    } catch (error) {
      if (hasCode(error, "not_found")) return undefined;
      throw error;
    }
  }

  async function listStamps() {
    extras = listExtras();
    const [byPath, listed] = await Promise.all([extras, files.list("", { recursive: true })]);
    const others = [...byPath].filter(([, extra]) => extra !== "executable");
    const stamps = new Map(others.map(([path, extra]) => [path, { id: extra as string, size: 0, changedAt: 0 }]));
    for (const { path, kind, version, size, modifiedAt } of listed) {
      if (kind === "file") stamps.set(path, { id: `${version} ${byPath.get(path)}`, size, changedAt: modifiedAt });
    }
    return stamps;
  }

  return {
    place,
    resolve: async (path) => posix.normalize(path),
    read: readVersion,
    async scan({ isKnown, onEntry }) {
      const isIgnored = ignoreRules(async (path) => (await readVersion(path))?.content);
      for (const [path, stamp] of await listStamps()) {
        const names = path.split("/");
        if (names.includes(".git") || skips(names[0]!)) continue;
        if (isKnown(path) || !(await isIgnored(path, stamp.id === "folder"))) onEntry(path, stamp);
      }
    },
    async replace(path, expected, wanted) {
      const found = await readVersion(path);
      if (!isSameState(found?.state, expected)) return false;
      try {
        if (wanted?.state.kind === "file")
          await files.write(path, wanted.content!, { ifVersion: found?.version ?? null });
        else if (found?.version) await files.remove(path);
        if (extraOf(found) || extraOf(wanted)) await files.extras?.set(path, extraOf(wanted));
        return true;
      } catch (error) {
        // Someone has written the file meanwhile, or a folder or another file is in the way.
        if (hasCode(error, "conflict") || hasCode(error, "invalid_input")) return false;
        throw error;
      }
    },
  };
}

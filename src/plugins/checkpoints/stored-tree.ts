import { posix } from "node:path";
import { hasCode } from "../../kit.ts";
import { ignoreRules } from "./ignore-rules.ts";
import { isSameState, MAX_FILE_BYTES, type Tree, type TreeParts, unkept, withContent } from "./tree.ts";

/** Files that are no folder of this machine, such as a room in the store. Only their bytes are kept. */
export function storedTree({ files, place, skips }: TreeParts): Tree {
  async function readVersion(path: string) {
    const info = await files.stat(path);
    if (info?.kind !== "file") return undefined;
    if (info.size > MAX_FILE_BYTES) return { ...unkept(info.size, info.modifiedAt), version: info.version };
    try {
      return { ...withContent("file", await files.readBytes(path)), version: info.version };
    } catch (error) {
      if (hasCode(error, "not_found")) return undefined;
      throw error;
    }
  }

  return {
    place,
    resolve: async (path) => posix.normalize(path),
    read: readVersion,
    async scan({ isKnown, onEntry }) {
      const isIgnored = ignoreRules(async (path) => (await readVersion(path))?.content);
      for (const { path, kind, version, size, modifiedAt } of await files.list("", { recursive: true })) {
        const names = path.split("/");
        if (kind !== "file" || names.includes(".git") || skips(names[0]!)) continue;
        if (isKnown(path) || !(await isIgnored(path, false)))
          onEntry(path, { id: version, size, changedAt: modifiedAt });
      }
    },
    async replace(path, expected, wanted) {
      const found = await readVersion(path);
      if (!isSameState(found?.state, expected)) return false;
      try {
        if (wanted) await files.write(path, wanted.content!, { ifVersion: found?.version ?? null });
        else await files.remove(path);
        return true;
      } catch (error) {
        // Someone has written the file meanwhile, or a folder or another file is in the way.
        if (hasCode(error, "conflict") || hasCode(error, "invalid_input")) return false;
        throw error;
      }
    },
  };
}

import type { FileScope, FileStore, SessionKey, StoredFile } from "../../core/store.ts";
import { fileConflictError } from "../errors.ts";
import type { ByteCounts } from "./byte-counts.ts";
import { userKey } from "./session.ts";

type Area = Map<string, { file: StoredFile; data: Uint8Array }>;

export function createMemoryFiles(
  now: () => number,
  incarnationOf: (key: SessionKey) => string | undefined,
  counts: ByteCounts,
): { files: FileStore; erase(agent: string, userId: string): void } {
  const users = new Map<string, Map<string, Area>>();
  let versions = 0;

  const areaOf = (scope: FileScope) => users.get(userKey(scope.agent, scope.userId))?.get(scope.area);

  function makeArea(scope: FileScope): Area {
    const user = userKey(scope.agent, scope.userId);
    const area: Area = new Map();
    users.set(user, (users.get(user) ?? new Map()).set(scope.area, area));
    return area;
  }

  const files: FileStore = {
    async get(scope, path, range) {
      const found = areaOf(scope)?.get(path);
      if (!found) return undefined;
      return { ...found.file, data: found.data.slice(range?.offset, range && range.offset + range.length) };
    },
    async put(scope, path, data, { ifVersion, ifSession } = {}) {
      if (ifSession && incarnationOf(ifSession.key) !== ifSession.incarnation) throw fileConflictError(path);
      const area = areaOf(scope);
      if (ifVersion !== undefined && ifVersion !== (area?.get(path)?.file.version ?? null))
        throw fileConflictError(path);
      const file = { path, size: data.length, modifiedAt: now(), version: String(++versions) };
      counts.add(scope, { stored: data.length - (area?.get(path)?.file.size ?? 0) });
      (area ?? makeArea(scope)).set(path, { file, data: new Uint8Array(data) });
      return { ...file };
    },
    async list(scope, prefix) {
      return [...(areaOf(scope)?.values() ?? [])]
        .filter(({ file }) => file.path.startsWith(prefix))
        .map(({ file }) => ({ ...file }))
        .sort((a, b) => (a.path < b.path ? -1 : 1));
    },
    async remove(scope, path) {
      counts.add(scope, { stored: -(areaOf(scope)?.get(path)?.file.size ?? 0) });
      areaOf(scope)?.delete(path);
    },
  };

  function erase(agent: string, userId: string): void {
    for (const area of users.get(userKey(agent, userId))?.values() ?? []) {
      for (const { file } of area.values()) counts.add({ agent, userId }, { stored: -file.size });
    }
    users.delete(userKey(agent, userId));
  }

  return { files, erase };
}

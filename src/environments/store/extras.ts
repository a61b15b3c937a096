import { hasCode } from "../../core/errors.ts";
import type { FileScope, FileStore } from "../../core/store.ts";
import type { Files } from "../../core/workspace.ts";

/** What a folder holds besides the bytes of its files. */
export type Extras = Awaited<ReturnType<NonNullable<Files["extras"]>["list"]>>;

const DOCUMENT = "extras.json";

export const extrasScope = (scope: FileScope): FileScope => ({ ...scope, area: `extras:${scope.area}` });

export async function loadExtras(
  store: FileStore,
  scope: FileScope,
): Promise<{ extras: Extras; version: string | null }> {
  const file = await store.get(extrasScope(scope), DOCUMENT);
  return { extras: new Map(file ? JSON.parse(Buffer.from(file.data).toString()) : []), version: file?.version ?? null };
}

/** Stores the difference between `before` and `after`, and keeps what others have changed meanwhile. */
export async function saveExtras(store: FileStore, scope: FileScope, before: Extras, after: Extras): Promise<void> {
  const paths = [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => before.get(path) !== after.get(path),
  );
  while (paths.length) {
    const { extras, version } = await loadExtras(store, scope);
    for (const path of paths) {
      if (after.has(path)) extras.set(path, after.get(path)!);
      else extras.delete(path);
    }
    try {
      await store.put(extrasScope(scope), DOCUMENT, Buffer.from(JSON.stringify([...extras])), { ifVersion: version });
      return;
    } catch (error) {
      if (!hasCode(error, "conflict")) throw error;
    }
  }
}

import { createHash } from "node:crypto";
import type { FileScope, FileStore } from "../../core/store.ts";
import { digest } from "../../lib/digest.ts";

interface Copier {
  copy(path: string, data: Uint8Array): Promise<"copied" | "unchanged" | "conflict">;
  /** Keeps the record of what was copied, for the next run. */
  save(): Promise<void>;
}

/**
 * Copies files into a room, again and again, without undoing what was changed or deleted there. It compares content and
 * version, since two machines' clocks can differ. Its record holds only digests and outlives an erased user, so that
 * a later run does not bring their files back.
 */
export async function createCopier(store: FileStore, scope: FileScope): Promise<Copier> {
  const place = [{ agent: scope.agent, userId: "", area: "copied" }, digest(JSON.stringify(scope), 32)] as const;
  const saved = await store.get(...place);
  const record: Record<string, [source: string, target: string]> = saved
    ? JSON.parse(Buffer.from(saved.data).toString())
    : {};
  let changed = false;

  return {
    async copy(path, data) {
      const name = digest(path, 32);
      const [source, target] = record[name] ?? [];
      const content = createHash("sha256").update(data).digest("base64url");
      if (content === source) return "unchanged";
      const stored = await store.get(scope, path);
      const isThere = stored && Buffer.compare(stored.data, data) === 0;
      if (!isThere && stored?.version !== target) return "conflict";
      const { version } = isThere ? stored : await store.put(scope, path, data, { ifVersion: target ?? null });
      record[name] = [content, version];
      changed = true;
      return isThere ? "unchanged" : "copied";
    },
    async save() {
      if (changed) await store.put(...place, Buffer.from(JSON.stringify(record)));
    },
  };
}

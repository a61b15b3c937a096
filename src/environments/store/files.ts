import type { FileScope, FileStore, StoredFile } from "../../core/store.ts";
import type { FileInfo } from "../../core/workspace.ts";
import { decodeText } from "../../lib/encoding.ts";
import { appendByRewriting } from "../append.ts";
import { bytesOf, MAX_FILE_BYTES, tooLarge } from "../file-bytes.ts";
import type { ResolvingFiles } from "../local/files.ts";
import { byPath, foldersAbove, isFolder, missing, normalise, outside, parentIsFile } from "../paths.ts";
import { loadExtras, saveExtras } from "./extras.ts";

const NO_BYTES = { offset: 0, length: 0 };

const fileInfo = ({ path, size, modifiedAt, version }: StoredFile): FileInfo => ({
  path,
  kind: "file",
  size,
  modifiedAt,
  version,
});

const folderInfo = (path: string, modifiedAt: number): FileInfo => ({
  path,
  kind: "directory",
  size: 0,
  modifiedAt,
  version: String(modifiedAt),
});

/** A room in the store, which keeps only files: a folder exists while a file is beneath it. */
export function storedFiles(store: FileStore, scope: FileScope): ResolvingFiles {
  const beneath = (path: string, shallow = true) => store.list(scope, path && `${path}/`, { shallow });

  const files: ResolvingFiles = {
    resolve: (path) => normalise(path),
    read: async (path) => (await decodeText(await files.readBytes(path))).text,
    async readBytes(asked, range) {
      const path = normalise(asked);
      const file = await store.get(scope, path, range);
      if (file) return file.data;
      throw (await beneath(path)).length ? isFolder(path) : missing(path);
    },
    async write(asked, content, options) {
      const path = normalise(asked);
      const data = bytesOf(content);
      if (data.length > MAX_FILE_BYTES) throw tooLarge(path);
      const [inner, ...outer] = await Promise.all([
        beneath(path),
        ...foldersAbove(path).map((folder) => store.get(scope, folder, NO_BYTES)),
      ]);
      if (!path || inner.length) throw isFolder(path);
      if (outer.some(Boolean)) throw parentIsFile(path);
      await store.put(scope, path, data, options);
    },
    extras: {
      list: async () => (await loadExtras(store, scope)).extras,
      async set(asked, extra) {
        const path = normalise(asked);
        const old = (await loadExtras(store, scope)).extras.get(path);
        await saveExtras(store, scope, new Map(old && [[path, old]]), new Map(extra && [[path, extra]]));
      },
    },
    append: (path, text) => appendByRewriting(files, path, text),
    async stat(asked) {
      const path = normalise(asked);
      const file = await store.get(scope, path, NO_BYTES);
      if (file) return fileInfo(file);
      const inner = await beneath(path);
      const latest = inner.reduce((time, each) => Math.max(time, each.modifiedAt), 0);
      return inner.length ? folderInfo(path, latest) : undefined;
    },
    async list(asked = "", options) {
      const path = normalise(asked);
      const found = new Map<string, FileInfo>();
      for (const file of await beneath(path, !options?.recursive)) {
        const folders = foldersAbove(file.path).filter((folder) => folder.length > path.length);
        for (const folder of options?.recursive ? folders : folders.slice(0, 1)) {
          found.set(folder, folderInfo(folder, Math.max(file.modifiedAt, found.get(folder)?.modifiedAt ?? 0)));
        }
        if (options?.recursive || !folders.length) found.set(file.path, fileInfo(file));
      }
      return [...found.values()].sort(byPath);
    },
    async remove(asked) {
      const path = normalise(asked);
      if (!path) throw outside(path);
      await store.remove(scope, path);
      for (const file of await beneath(path, false)) await store.remove(scope, file.path);
      const { extras } = await loadExtras(store, scope);
      const going = [...extras].filter(([each]) => `${each}/`.startsWith(`${path}/`));
      await saveExtras(store, scope, new Map(going), new Map());
    },
  };
  return files;
}

import { BelayError } from "../core/errors.ts";
import type { Files } from "../core/workspace.ts";
import { appendByRewriting } from "./append.ts";
import type { ResolvingFiles } from "./local/files.ts";
import { byPath, changed, isDefinition, normalise, quoted } from "./paths.ts";

/** A room over the shared definition: the room's file wins, and every write goes to the room. */
export function layeredFiles(own: ResolvingFiles, shared: Files, roots: readonly string[]): ResolvingFiles {
  const clean = (path: string) => normalise(path, roots);
  const statIfOnlyShared = async (path: string) =>
    isDefinition(path) && !(await own.stat(path)) ? shared.stat(path) : undefined;
  const layerWith = async (path: string) => ((await statIfOnlyShared(path)) ? shared : own);

  const files: ResolvingFiles = {
    resolve: (path) => own.resolve(clean(path)),
    read: async (path) => (await layerWith(clean(path))).read(clean(path)),
    readBytes: async (path, range) => (await layerWith(clean(path))).readBytes(clean(path), range),
    async stat(asked) {
      const path = clean(asked);
      return (await own.stat(path)) ?? (!path || isDefinition(path) ? shared.stat(path) : undefined);
    },
    async list(asked = "", options) {
      const path = clean(asked);
      const above = await own.list(path, options);
      const beneath = !path || isDefinition(path) ? await shared.list(path, options) : [];
      if (!above.length || !beneath.length) return above.length ? above : beneath;
      return [...new Map([...beneath, ...above].map((info) => [info.path, info])).values()].sort(byPath);
    },
    async write(asked, data, options) {
      const path = clean(asked);
      const beneath = options?.ifVersion === undefined ? undefined : await statIfOnlyShared(path);
      if (beneath && beneath.version !== options?.ifVersion) throw changed(path);
      return own.write(path, data, beneath ? { ifVersion: null } : options);
    },
    async append(asked, text) {
      const path = clean(asked);
      return (await statIfOnlyShared(path)) ? appendByRewriting(files, path, text) : own.append(path, text);
    },
    async remove(asked) {
      const path = clean(asked);
      if (await statIfOnlyShared(path)) {
        throw new BelayError(
          "forbidden",
          `${quoted(path)} is shared by every user, and cannot be removed from a room.`,
        );
      }
      return own.remove(path);
    },
  };
  return files;
}
